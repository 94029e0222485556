// Lays lanes out as rows, and draws them.

import { inkOn, regionColor, theme } from "page/colors.js";
import { data } from "page/data.js";
import { placeName } from "page/format.js";
import { isSelected, state } from "page/state.js";
import { lanes } from "page/timeline/lanes.js";
import { Painter } from "page/timeline/paint.js";
import { GUTTER } from "page/timeline/viewport.js";

/** @import { Surface } from "page/parts/surface.js" */
/** @import { Lane } from "page/timeline/lanes.js" */
/** @import { Viewport } from "page/timeline/viewport.js" */

/**
 * @typedef {object} Row
 * @property {number} first The index of its first lane.
 * @property {Lane[]} lanes
 * @property {number | null} level The depth of the calls that it shows; null for the innermost region.
 * @property {number} y
 * @property {number} height With the gap below it.
 */

const [THINNEST, READABLE, THICKEST, LEVEL] = [3, 20, 44, 17];
const NARROWEST_LABEL = 52;

/**
 * All lanes in `room` pixels, with several to a row if need be.
 * @param {number} room
 * @returns {Row[]}
 */
export function fitted(room) {
  const each = Math.ceil(lanes.length / Math.floor(room / THINNEST));
  const length = Math.ceil(lanes.length / each);
  const height = Math.min(THICKEST, Math.floor(room / length));
  return Array.from({ length }, (_, row) => ({
    first: row * each,
    lanes: lanes.slice(row * each, (row + 1) * each),
    level: null,
    y: row * height,
    height,
  }));
}

/**
 * A row for each lane, and with `stacks` one more for each depth of its calls.
 * @param {boolean} stacks
 */
export function listed(stacks) {
  /** @type {Row[]} */
  const rows = [];
  let y = 0;
  lanes.forEach((lane, first) => {
    const depths = stacks ? [...lane.levels.keys()] : [];
    // A summary holds what the stack of long calls lacks.
    for (const level of depths.length > 0 && !lane.isSummarised ? depths : [null, ...depths]) {
      const height = level === null ? READABLE : LEVEL;
      rows.push({ first, lanes: [lane], level, y, height });
      y += height;
    }
    y += stacks ? 8 : 0;
  });
  return rows;
}

/** @param {Row[]} rows */
export function heightOf(rows) {
  const last = rows.at(-1);
  return last ? last.y + last.height : 0;
}

/** @typedef {(lane: number, time: number) => number} Anchor */

/**
 * Says at what height a lane is: in its row, or in a call stack at its innermost call of that time.
 * @param {Row[]} rows
 * @param {number} scrolled
 * @returns {Anchor}
 */
export function anchor(rows, scrolled) {
  const tops = new Uint32Array(lanes.length);
  for (let row = rows.length - 1; row >= 0; row--)
    tops.fill(row, rows[row].first, rows[row].first + rows[row].lanes.length);
  return (lane, time) => {
    let row = tops[lane];
    while (rows[row + 1]?.first === lane && stretchesOf(rows[row + 1], lanes[lane]).covers(time))
      row++;
    return rows[row].y + rows[row].height / 2 - scrolled;
  };
}

/**
 * What `row` shows of one of its lanes.
 * @param {Row} row
 * @param {Lane} lane
 */
export function stretchesOf({ level }, lane) {
  return level === null ? lane.innermost : lane.levels[level];
}

/** @param {Row} row */
const gapOf = ({ height, level }) => (level === null && height >= 16 ? 2 : height >= 6 ? 1 : 0);

/**
 * @param {Surface} surface Cleared already.
 * @param {Viewport} viewport
 * @param {Row[]} all
 * @param {number} scrolled
 */
export function drawRows(surface, viewport, all, scrolled) {
  const rows = all
    .filter(({ y, height }) => y + height > scrolled && y < scrolled + surface.height)
    .map((row) => ({ ...row, y: row.y - scrolled }));
  const painter = new Painter(surface, viewport);
  for (const row of rows) {
    if (row.level === null) painter.addLanes(row.lanes);
    else painter.add(stretchesOf(row, row.lanes[0]), 1);
    painter.band(row.y, row.height - gapOf(row), row.level === null);
  }
  painter.finish();

  let [named, free] = [-1, -Infinity];
  for (const row of rows) {
    const [lane] = row.lanes;
    const isChosen = row.lanes.some(({ head }) => isSelected(head));
    surface.pen.globalCompositeOperation = "destination-over";
    if (row.level === null)
      surface.box(theme.raised, GUTTER, row.y, surface.width - GUTTER, row.height - gapOf(row));
    if (isChosen) surface.box(theme.selected, 0, row.y, GUTTER, row.height);
    surface.pen.globalCompositeOperation = "source-over";
    if (isChosen) surface.box(theme.accent, GUTTER - 4, row.y, 3, row.height);

    const middle = row.y + Math.max(row.height - gapOf(row), 12) / 2;
    if (row.first !== named && middle >= free && middle + 5 <= surface.height) {
      surface.text(placeName(lane.head), GUTTER - 9, middle, {
        room: GUTTER - 10,
        align: "right",
        color: lane.head.thread === 0 || isChosen ? theme.text : theme.muted,
      });
      [named, free] = [row.first, middle + (row.height < 13 ? 24 : 13)];
    }
    if (row.height >= 14) label(surface, viewport, row);
  }
}

/**
 * The stretches in view that are wide enough to mark. Those of the innermost region are joined
 * across gaps too narrow to see.
 * @param {Row} row
 * @param {Viewport} viewport
 * @param {number} pixel In ticks.
 */
function wideRuns(row, { from, to }, pixel) {
  const stretches = stretchesOf(row, row.lanes[0]);
  /** @type {{start: number, end: number, region: number}[]} */
  const runs = [];
  stretches.each(from, to, (index) => {
    const start = stretches.start[index];
    const end = stretches.end[index];
    const region = stretches.region[index];
    const isSlice = row.level === null && row.lanes[0].isSummarised;
    if (stretches.share[index] < 0.98 || (end - start < 2 * pixel && !isSlice)) return;
    const last = runs.at(-1);
    if (row.level === null && last?.region === region && start - last.end < pixel) last.end = end;
    else runs.push({ start, end, region });
  });
  return runs.filter(({ start, end }) => end - start >= 6 * pixel);
}

/**
 * Names the wide stretches, and parts calls that touch.
 * @param {Surface} surface
 * @param {Viewport} viewport
 * @param {Row} row
 */
function label(surface, viewport, row) {
  const lit =
    row.level === null && state.region !== null ? row.lanes[0].visitsOf(state.region) : null;
  const height = row.height - gapOf(row);
  for (const { start, end, region } of wideRuns(
    row,
    viewport,
    viewport.span / (surface.width - GUTTER),
  )) {
    const left = Math.max(GUTTER, viewport.x(start, surface));
    const right = Math.min(surface.width, viewport.x(end, surface));
    if (row.level !== null && right < surface.width)
      surface.box(theme.card, right - 1, row.y, 1, height);
    const { name } = data.regions[region];
    if (right - left < Math.min(NARROWEST_LABEL, 8 + 6 * name.length)) continue;
    const isInside = lit?.covers(start);
    const color = inkOn(
      regionColor(region, isInside && region !== state.region ? null : state.region),
    );
    surface.text(name, left + 4, row.y + height / 2 + 0.5, { room: right - left - 6, color });
  }
}
