// The flame graph: callers above what they call, each as wide as its total.

import { css, inkOn, regionColor } from "page/colors.js";
import { data } from "page/data.js";
import { amount, count, estimated, percent, placeName } from "page/format.js";
import { hasTimes } from "page/parts/costs.js";
import { button, card, choice, el, kindLegend, onKeys } from "page/parts/dom.js";
import { Surface } from "page/parts/surface.js";
import { showTip } from "page/parts/tooltip.js";
import { ancestors, children, pathName, roots } from "page/paths.js";
import { pathTimes } from "page/spread.js";
import { select, state } from "page/state.js";

/** @import { Tip } from "page/parts/tooltip.js" */
/** @import { View } from "page/schema.js" */
/** @typedef {{path: number, x: number, width: number, row: number}} Box */
/** @typedef {{total: number[], self: number[], unit: string, isLocal?: boolean, isEstimate: (path: number) => boolean}} Weights */

const ROW = 21;
/** Deeper calls show after zooming in. */
const MOST_ROWS = 24;
const ANCESTOR_ROWS = 3;

/** @returns {Weights} */
function visits() {
  const self = data.paths.map(({ costs }) => costs.visits);
  const total = [...self];
  for (let path = total.length - 1; path >= 0; path--) {
    const { parent } = data.paths[path];
    if (parent !== null) total[parent] += total[path];
  }
  return { self, total, unit: "", isEstimate: () => false };
}

/** What the width can stand for. @type {{name: string, weigh: () => Weights}[]} */
const measures = [{ name: "Calls", weigh: visits }];
if (hasTimes) {
  measures.unshift({
    name: "Time",
    weigh: () => ({
      ...pathTimes(),
      unit: "s",
      isEstimate: (path) => data.paths[path].costs.totalIsEstimate,
    }),
  });
}
data.metrics.forEach(({ name, unit, addsUp, isEstimate }, metric) => {
  const part = (/** @type {number} */ index) =>
    data.paths.map(({ costs }) => costs.metrics[metric][index] ?? 0);
  if (addsUp)
    measures.push({
      name,
      weigh: () => ({ self: part(0), total: part(1), unit, isEstimate: () => isEstimate }),
    });
});

/** @returns {View} */
export function flame() {
  const surface = new Surface("Flame graph", draw);
  const measure = choice(
    "Width",
    measures.map(({ name }) => name),
    update,
  );
  const hint = el("span", { class: "grow", style: "text-align: right" });
  const scope = el("span", {});
  const reset = button("Zoom out", () => zoomTo(null));
  let weights = measures[0].weigh();
  /** @type {number | null} */
  let zoomed = null;
  /** @type {Box[]} */
  let boxes = [];
  let cursor = roots[0];

  const sum = (/** @type {number[]} */ paths) =>
    paths.reduce((all, path) => all + Math.max(0, weights.total[path]), 0);

  function layOut() {
    const above =
      zoomed === null ? [] : [...ancestors(zoomed)].slice(0, ANCESTOR_ROWS).toReversed();
    boxes = above.map((path, row) => ({ path, row, x: 0, width: surface.width }));
    const top = zoomed === null ? roots : [zoomed];
    const pending = [
      { paths: top, whole: sum(top), x: 0, width: surface.width, row: above.length },
    ];
    for (const { paths, whole, x: from, width: room, row } of pending) {
      let x = from;
      for (const path of paths.toSorted((a, b) => weights.total[b] - weights.total[a])) {
        const width = (room * weights.total[path]) / whole;
        if (!(width >= 0.5)) break;
        boxes.push({ path, x, width, row });
        const below = children[path];
        if (row + 1 < MOST_ROWS)
          pending.push({
            paths: below,
            whole: Math.max(weights.total[path], sum(below)),
            x,
            width,
            row: row + 1,
          });
        x += width;
      }
    }
  }

  function draw() {
    layOut();
    const isCut = boxes.some(({ path, row }) => row === MOST_ROWS - 1 && children[path].length > 0);
    hint.textContent = `Click to select, double-click to zoom in${isCut ? " and see deeper calls" : ""}`;
    // It never shrinks, so that what is below does not jump away from the pointer.
    surface.clear(Math.max(surface.height, ROW * (1 + (boxes.at(-1)?.row ?? 0))));
    if (boxes.length === 0) surface.text("Nothing was measured here.", 0, ROW / 2);
    for (const { path, x, width, row } of boxes) {
      const { region } = data.paths[path];
      const color = regionColor(region, state.region);
      surface.pen.fillStyle = css(color);
      surface.pen.beginPath();
      surface.pen.roundRect(x, row * ROW, width > 2 ? width - 1 : width, ROW - 1, 3);
      surface.pen.fill();
      if (width > 24)
        surface.text(pathName(path), x + 5, (row + 0.5) * ROW, {
          room: width - 9,
          color: inkOn(color),
        });
      if (path === cursor && surface.canvas.matches(":focus-visible"))
        surface.outline(x, row * ROW, width - 1, ROW - 1);
    }
  }

  /** @type {(path: number) => Tip} */
  function describe(path) {
    const show = (/** @type {number} */ value) =>
      estimated(amount(value, weights.unit), weights.isEstimate(path));
    /** @type {Tip["rows"]} */
    const rows = [
      ["Total", show(weights.total[path])],
      ["Share", percent(weights.total[path] / sum(roots))],
      ["Self", show(weights.self[path])],
    ];
    if (!weights.isLocal && weights.unit === "s" && data.paths[path].costs.visits > 0)
      rows.push(["Calls", count(data.paths[path].costs.visits)]);
    return { title: pathName(path), rows };
  }

  /** @param {number | null} path */
  function zoomTo(path) {
    zoomed = path;
    update();
  }

  function update() {
    weights = measures[measure.index].weigh();
    scope.textContent = weights.isLocal
      ? placeName({ rank: state.rank ?? 0, thread: state.thread })
      : "all threads";
    reset.hidden = zoomed === null;
    surface.redraw();
  }

  /** @type {(x: number, y: number) => Box | undefined} */
  const boxAt = (x, y) =>
    boxes.find((box) => box.row === Math.floor(y / ROW) && box.x <= x && x < box.x + box.width);
  /** @type {(find: (from: Box) => Box | undefined) => () => void} */
  const move = (find) => () => {
    const from = boxes.find(({ path }) => path === cursor) ?? boxes[0];
    if (!from) return;
    const to = find(from) ?? from;
    cursor = to.path;
    showTip(describe(cursor), surface.canvas, to.x + to.width / 2, (to.row + 0.5) * ROW, true);
    surface.redraw();
  };
  onKeys(surface.takeKeys(), {
    ArrowUp: move(({ path }) => boxes.find((box) => box.path === data.paths[path].parent)),
    ArrowDown: move(({ path }) => boxes.find((box) => data.paths[box.path].parent === path)),
    ArrowLeft: move(({ row, x }) => boxes.findLast((box) => box.row === row && box.x < x)),
    ArrowRight: move(({ row, x }) => boxes.find((box) => box.row === row && box.x > x)),
    Enter: () => select({ region: data.paths[cursor].region }),
    "+": () => zoomTo(cursor),
    "-": () => zoomTo(zoomed === null ? null : data.paths[zoomed].parent),
    0: () => zoomTo(null),
  });
  surface.onHover((x, y) => {
    const box = boxAt(x, y);
    return box ? describe(box.path) : null;
  });
  // The first click of two opens the side panel, which moves the boxes.
  surface.canvas.addEventListener("click", ({ offsetX, offsetY, detail }) => {
    if (detail > 1) return zoomTo(cursor);
    const box = boxAt(offsetX, offsetY);
    cursor = box?.path ?? cursor;
    select({ region: box ? data.paths[box.path].region : null });
  });

  return {
    element: card("Flame graph", scope, [reset, measure.element], surface.canvas, kindLegend(hint)),
    update,
  };
}
