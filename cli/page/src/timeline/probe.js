// Says what lies at a place in the timeline.

import { data } from "page/data.js";
import { percent, placeName, seconds } from "page/format.js";
import { regionName } from "page/parts/dom.js";
import { stretchesOf } from "page/timeline/rows.js";
import { toSeconds, trace } from "page/timeline/viewport.js";

/** @import { Pair } from "page/parts/dom.js" */
/** @import { Tip } from "page/parts/tooltip.js" */
/** @import { Row } from "page/timeline/rows.js" */
/** @import { Viewport } from "page/timeline/viewport.js" */

/** @typedef {{tip: Tip, region: number, start: number, end: number}} Found */

const LISTED = 6;

/**
 * One call if it fills most of the `pixel` ticks around `time`, else the regions that share them.
 * @param {Row} row
 * @param {number} time
 * @param {number} pixel
 * @param {Viewport} viewport
 * @returns {Found | null}
 */
export function probe(row, time, pixel, viewport) {
  const [lane] = row.lanes;
  const [from, to] = [time - pixel / 2, time + pixel / 2];
  if (row.level !== null || (row.lanes.length === 1 && !lane.isSummarised)) {
    const found = probeCall(row, time, pixel, viewport);
    if (found) return found;
  }
  /** @type {Map<number, number>} */
  const shares = new Map();
  for (const each of row.lanes) {
    const stretches = stretchesOf(row, each);
    stretches.each(from, to, (index) => {
      const overlap = Math.min(to, stretches.end[index]) - Math.max(from, stretches.start[index]);
      const region = stretches.region[index];
      shares.set(
        region,
        (shares.get(region) ?? 0) + (overlap * stretches.share[index]) / pixel / row.lanes.length,
      );
    });
  }
  const largest = [...shares].toSorted((a, b) => b[1] - a[1]).slice(0, LISTED);
  if (largest.length === 0) return null;
  const span = Math.max(pixel, row.level === null ? lane.head.sliceWidth : 0);
  const who =
    row.lanes.length > 1
      ? `${placeName(lane.head)} to ${placeName(row.lanes[row.lanes.length - 1].head)}`
      : placeName(lane.head);
  const rows = largest.map(
    ([region, share]) => /** @type {Pair} */ ([regionName(region), percent(share)]),
  );
  const title = `${who}, ${seconds(toSeconds(span))} at ${viewport.describe(time)}`;
  return {
    tip: { title, rows },
    region: largest[0][0],
    start: time - 10 * span,
    end: time + 10 * span,
  };
}

/** @type {typeof probe} */
function probeCall(row, time, pixel, viewport) {
  const [lane] = row.lanes;
  const shown = stretchesOf(row, lane);
  const index = shown.firstAfter(time);
  if (
    index >= shown.length ||
    shown.start[index] > time ||
    shown.end[index] - shown.start[index] < pixel
  )
    return null;
  const region = shown.region[index];
  const around = lane.levels
    .slice(0, row.level === null ? undefined : row.level + 1)
    .flatMap((calls) => {
      const call = calls.firstAfter(time);
      return call < calls.length && calls.start[call] <= time
        ? [{ start: calls.start[call], end: calls.end[call], region: calls.region[call] }]
        : [];
    });
  const call = around.at(-1);
  // Calls deeper than the stack shows have only their stretch.
  const { start, end } =
    call?.region === region ? call : { start: shown.start[index], end: shown.end[index] };
  const isCut = trace.isPart && (start === 0 || end === trace.length);
  /** @type {Pair[]} */
  const rows = [
    ["On", placeName(lane.head)],
    ["From", viewport.describe(start)],
    [isCut ? "Lasts at least" : "Lasts", seconds(toSeconds(end - start))],
  ];
  if (around.length > 1) rows.push(["Called from", regionName(around[around.length - 2].region)]);
  return { tip: { title: data.regions[region].name, rows }, region, start, end };
}
