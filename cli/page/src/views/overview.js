// The first screen: whether to trust the run, what is wrong with it, and where its time went.

import { PALETTE, css, kindTone } from "page/colors.js";
import { data, ranks } from "page/data.js";
import { percent, seconds, several } from "page/format.js";
import { regionCosts, regionTable, timeColumns } from "page/parts/costs.js";
import {
  button,
  card,
  el,
  kindLegend,
  note,
  pairs,
  placeLink,
  regionLink,
  stack,
  swatched,
} from "page/parts/dom.js";
import { select } from "page/state.js";
import { preview } from "page/timeline/preview.js";

/** @import { Finding, View } from "page/schema.js" */
/** @import { Pair } from "page/parts/dom.js" */

/** @type {(label: string, value: string, about: string) => HTMLElement} */
const tile = (label, value, about) =>
  el(
    "div",
    { class: "card tile" },
    el("dt", {}, label),
    el("dd", {}, value, el("small", {}, about)),
  );

function tiles() {
  const [overall] = data.efficiencies;
  const startup =
    data.startup > 0
      ? `${seconds(data.startup)} of it MPI start-up and end`
      : "of the longest thread";
  return el(
    "dl",
    { class: "tiles" },
    tile("Run time", seconds(data.seconds), startup),
    ...(overall
      ? [
          tile("Parallel efficiency", percent(overall.parallel), "of thread time is computation"),
          tile("Load balance", percent(overall.loadBalance), "mean over longest computation"),
          tile(
            "Communication efficiency",
            percent(overall.communication),
            "longest computation over run time",
          ),
        ]
      : [
          tile(
            "Threads",
            String(data.threads),
            `in ${several(ranks.length, "process", "processes")}`,
          ),
          tile(
            "Regions",
            String(data.regions.filter(({ costs }) => costs).length + data.omitted.regions),
            `on ${several(data.paths.length + data.omitted.paths, "call path")}`,
          ),
        ]),
  );
}

/**
 * Sets off what is in backticks.
 * @param {string} text
 */
function sentence(text) {
  return text
    .split(/`([^`]+)`/)
    .map((part, index) =>
      index % 2 === 1 ? el("code", {}, part) : part.replaceAll(/(\d) (?=[mµn]?s\b)/g, "$1\u00a0"),
    );
}

/** @param {Finding} finding */
function findingItem({ kind, message, advice, seconds: cost, source, region, rank, thread }) {
  const where = el(
    "div",
    { class: "where" },
    region !== null && regionLink(region),
    rank !== null && placeLink({ rank, thread }),
    source && el("span", { class: "muted" }, source),
  );
  // Its advice is to make a trace.
  const hasAnswer = kind === "mpi_time" && data.waits.length > 0;
  const waits = button("See who waits for whom.", () => select({ view: "communication" }), {
    class: "link",
  });
  const text = el(
    "div",
    { class: "grow" },
    el(
      "p",
      {},
      ...sentence(message),
      " ",
      el("span", { class: "muted" }, hasAnswer ? waits : advice),
    ),
    where,
  );
  return el("li", {}, el("span", { class: "cost" }, seconds(cost)), text);
}

function findings() {
  const list = el("ol", { class: "findings" }, ...data.findings.map(findingItem));
  const none = el(
    "p",
    { class: "empty" },
    `${data.warnings.length > 0 ? "None, but see the warnings." : "Nothing stands out."} The regions below say where the time went.`,
  );
  return card("Findings", "", [], data.findings.length > 0 ? list : none);
}

function split() {
  const parts = data.split.filter((part) => part.seconds > 0);
  const whole = parts.reduce((sum, part) => sum + part.seconds, 0);
  if (whole === 0) return null;
  // Parts of one kind take its shades in turn.
  const toned = parts.map((part, index) => ({
    ...part,
    tone:
      kindTone(part.kind) + parts.slice(0, index).filter(({ kind }) => kind === part.kind).length,
  }));
  const bar = toned.map(({ seconds: time, tone }) =>
    el("span", { style: `flex: ${time / whole}; background: ${css(PALETTE[tone])}` }),
  );
  /** @type {Pair[]} */
  const rows = toned.map(({ label, seconds: time, tone }) => [
    swatched(tone, label),
    percent(time / whole),
  ]);
  const factors = data.efficiencies
    .slice(1)
    .map(({ name, parallel, loadBalance, communication }) => {
      const product = el(
        "span",
        { class: "muted" },
        `balance ${percent(loadBalance)} × communication ${percent(communication)}`,
      );
      return /** @type {Pair} */ ([
        el("span", {}, el("strong", {}, `${name} efficiency `), product),
        percent(parallel),
      ]);
    });
  return card(
    "Where the time went",
    data.startup > 0 && "without MPI start-up and end",
    [],
    el("div", { class: "split" }, ...bar),
    pairs(rows),
    factors.length > 0 && el("div", { class: "note" }, pairs(factors)),
  );
}

/** @returns {View} */
export function overview() {
  const regions = regionTable("Regions", () => timeColumns(regionCosts, "self"), 15);
  const lanes = data.timeline && preview();
  const open = button("Open the timeline", () => select({ view: "timeline" }), { class: "link" });
  const warnings = el(
    "ul",
    { class: "caution", "aria-label": "Reasons for distrust" },
    ...data.warnings.map((text) =>
      el("li", {}, ...sentence(text.charAt(0).toUpperCase() + text.slice(1))),
    ),
  );
  const element = stack(
    data.warnings.length > 0 && warnings,
    tiles(),
    el("div", { class: "columns" }, findings(), split()),
    lanes &&
      card(
        "Threads over time",
        data.timeline?.isPart ? "the part that was asked for" : "",
        [open],
        lanes.element,
        kindLegend(),
      ),
    card(
      "Regions",
      "summed over all threads",
      [],
      regions.element,
      data.omitted.regions > 0 &&
        note(`${several(data.omitted.regions, "region")} with less self time are left out.`),
    ),
    !data.timeline &&
      note(
        "There is no trace here. Run with SCOREP_ENABLE_TRACING=true for a timeline, messages and waits.",
      ),
  );
  return {
    element,
    update() {
      regions.update();
      lanes?.update();
    },
  };
}
