// Says how much detail the timeline has, and how to get the rest.

import { data } from "page/data.js";
import { count, seconds, several } from "page/format.js";
import { el, fill } from "page/parts/dom.js";
import { state } from "page/state.js";
import { DEEPEST, lanes } from "page/timeline/lanes.js";
import { toSeconds, trace } from "page/timeline/viewport.js";

/** @import { Viewport } from "page/timeline/viewport.js" */

/** @param {"calls" | "visits"} field */
const sum = (field) => trace.lanes.reduce((all, head) => all + head[field], 0);
/** @param {"shortest" | "sliceWidth"} field */
const largest = (field) =>
  seconds(toSeconds(trace.lanes.reduce((most, head) => Math.max(most, head[field]), 0)));

const summarised = lanes.filter((lane) => lane.isSummarised).length;
const lacksMessages = trace.arrows < trace.messages;

function sentences() {
  const which = summarised < lanes.length ? `${several(summarised, "thread")} show` : "Rows show";
  return [
    summarised > 0
      ? `${which} each region's share of slices of ${largest("sliceWidth")}. Call stacks have the ${count(sum("calls"))} longest of ${several(sum("visits"), "call")}, among them all from ${largest("shortest")} on.`
      : `All ${several(sum("visits"), "call")} are here.`,
    lacksMessages &&
      `Arrows are an even sample of ${count(trace.arrows)} from ${several(trace.messages, "message")}.`,
    trace.samples > 0 &&
      `Sampled functions come from ${several(trace.samples, "sample")}, and begin and end with them.`,
    trace.isPart &&
      "The timeline has only the part that was asked for; the other views cover the whole run.",
  ];
}

/**
 * The command that makes a page of the span in view.
 * @param {Viewport} viewport
 */
function command({ from, to, span }) {
  const digits = Math.max(0, Math.min(9, 3 - Math.floor(Math.log10(toSeconds(span)))));
  /** @type {(time: number, round: (value: number) => number) => string} */
  const typed = (time, round) =>
    `${(round(Math.max(0, trace.start + toSeconds(time)) * 10 ** digits) / 10 ** digits).toFixed(digits)}s`;
  const ranks = String(state.rank ?? trace.ranks);
  const rank = ranks && ` --rank ${ranks}`;
  return `partitur view ${data.experiment} --from ${typed(from, Math.floor)} --to ${typed(to, Math.ceil)}${rank} -o window.html`;
}

/** @param {Viewport} viewport */
export function detail(viewport) {
  const element = el("div", { class: "detail", role: "note", "aria-label": "Level of detail" });
  const isFull = summarised === 0 && !lacksMessages;
  const text = sentences();
  return {
    element,
    /** @param {boolean} isTooDeep Whether a call stack in view is cut off. */
    update(isTooDeep) {
      const all = [...text, isTooDeep && `Stacks end at depth ${DEEPEST}.`]
        .filter(Boolean)
        .join(" ");
      const how =
        viewport.span < trace.length
          ? ["For more detail in this span: ", el("code", {}, command(viewport))]
          : ["Zoom in to get the command for a page with full detail of that span."];
      fill(
        element,
        el("span", {}, el("strong", {}, isFull ? "Full detail. " : "Summarised. "), all),
        !isFull && el("span", {}, ...how),
      );
    },
  };
}
