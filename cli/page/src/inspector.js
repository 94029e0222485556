// The side panel, which says all that is known about the selection.

import { PALETTE, css, theme, tones } from "page/colors.js";
import { data } from "page/data.js";
import { amount, count, estimated, percent, placeName, seconds } from "page/format.js";
import { hasTimes } from "page/parts/costs.js";
import { button, el, fill, pairs, regionLink, stack } from "page/parts/dom.js";
import { Surface } from "page/parts/surface.js";
import { neighbours } from "page/paths.js";
import { placesBy, regionTimes, units } from "page/spread.js";
import { isSelected, select, state } from "page/state.js";

/** @import { Child, Pair } from "page/parts/dom.js" */
/** @import { Costs, Place, View } from "page/schema.js" */

const LISTED = 6;
const CHART_HEIGHT = 56;

/** @type {(title: string, ...body: Child[]) => HTMLElement} */
const section = (title, ...body) => el("section", {}, el("h3", {}, title), ...body);

/** @type {(title: string, label: string, clear: () => void) => HTMLElement} */
const heading = (title, label, clear) =>
  el(
    "div",
    { class: "card-head" },
    el("h2", { class: "grow" }, title),
    button("×", clear, { "aria-label": label, title: label }),
  );

/** @param {Costs} costs */
function costRows(costs) {
  /** @type {(time: number | null, isEstimate?: boolean) => string} */
  const show = (time, isEstimate = costs.totalIsEstimate) => estimated(seconds(time), isEstimate);
  /** @type {Pair[]} */
  const rows = costs.visits > 0 ? [["Calls", count(costs.visits)]] : [];
  if (!hasTimes) return rows;
  rows.unshift(
    [
      "Self",
      `${show(costs.self, costs.selfIsEstimate)} · ${percent(costs.self / data.threadSeconds)}`,
    ],
    ["Total", `${show(costs.total)} · ${percent(costs.total / data.threadSeconds)}`],
  );
  if (costs.mean !== null) rows.push(["Per call", show(costs.mean)]);
  if (costs.max !== null)
    rows.push(["Shortest call", show(costs.min)], ["Longest call", show(costs.max)]);
  return rows;
}

/** One bar for each rank or thread. @param {number} region */
function balance(region) {
  const times = units.length > 0 && regionTimes(region, "total", units[0]);
  if (!times) return null;
  const places = placesBy(units[0]);
  const most = times.reduce((a, b) => Math.max(a, b));
  const surface = new Surface(`Total time by ${units[0]}`, () => {
    surface.clear(CHART_HEIGHT + 1);
    const width = surface.width / times.length;
    times.forEach((time, index) => {
      const height = (CHART_HEIGHT * time) / most;
      const color = isSelected(places[index]) ? theme.text : css(PALETTE[tones[region]]);
      surface.box(
        color,
        index * width,
        CHART_HEIGHT - height,
        width > 4 ? width - 1.5 : Math.max(1, width),
        height,
      );
    });
    surface.box(theme.line, 0, CHART_HEIGHT, surface.width, 1);
  });
  const at = (/** @type {number} */ x) =>
    Math.max(0, Math.min(times.length - 1, Math.floor((x / surface.width) * times.length)));
  surface.onHover((x) => ({
    title: placeName(places[at(x)]),
    rows: [["Total", seconds(times[at(x)])]],
  }));
  surface.canvas.addEventListener("click", ({ offsetX }) => select(places[at(offsetX)]));
  const mean = times.reduce((a, b) => a + b) / times.length;
  return section(
    `Total by ${units[0]}`,
    surface.canvas,
    pairs([
      [`Most: ${placeName(places[times.indexOf(most)])}`, seconds(most)],
      ["Mean", seconds(mean)],
    ]),
  );
}

/** @param {{region: number, time: number}[]} regions */
const regionList = (regions) =>
  pairs(
    regions
      .slice(0, LISTED)
      .map(({ region, time }) => [regionLink(region), hasTimes && seconds(time)]),
  );

/** @param {number} region */
function aboutRegion(region) {
  const { name, source, kind, costs } = data.regions[region];
  const [callers, callees] = [neighbours(region, "callers"), neighbours(region, "callees")];
  const metrics = data.metrics.flatMap((metric, index) => {
    const total = costs?.metrics[index][1];
    return total
      ? [
          /** @type {Pair} */ ([
            metric.name,
            estimated(amount(total, metric.unit), metric.isEstimate),
          ]),
        ]
      : [];
  });
  return [
    el(
      "div",
      {},
      heading(name, "Deselect the region", () => select({ region: null })),
      el("p", { class: "muted" }, [data.kinds[kind], source].filter(Boolean).join(" · ")),
    ),
    costs
      ? pairs(costRows(costs))
      : el("p", { class: "muted" }, "The page has no totals for this region."),
    balance(region),
    metrics.length > 0 && section("Counters, total", pairs(metrics)),
    callers.length > 0 && section("Called from", regionList(callers)),
    callees.length > 0 && section("Calls", regionList(callees)),
  ];
}

/** @param {Place} place */
function aboutPlace(place) {
  const unit = place.thread === null || !units.includes("thread") ? "rank" : "thread";
  const column = placesBy(unit).findIndex(isSelected);
  const times = data.spread.regions.map((region) => ({
    region,
    time: regionTimes(region, "self", unit)?.[column] ?? 0,
  }));
  const longest = times.filter(({ time }) => time > 0).toSorted((a, b) => b.time - a.time);
  return [
    heading(placeName(place), "Deselect the rank", () => select({ rank: null })),
    longest.length > 0 && section("Most self time", regionList(longest)),
  ];
}

/** @returns {View} */
export function inspector() {
  const element = el("aside", { "aria-label": "Selection", tabindex: -1 });
  return {
    element,
    update() {
      const { region, rank, thread } = state;
      const hadFocus = element.contains(document.activeElement);
      element.hidden = region === null && rank === null;
      fill(
        element,
        stack(
          ...(region === null ? [] : aboutRegion(region)),
          ...(rank === null ? [] : aboutPlace({ rank, thread })),
        ),
      );
      if (hadFocus) element.focus();
    },
  };
}
