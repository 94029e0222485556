// A counter or the memory in use, over time.

import { PALETTE, css, theme } from "page/colors.js";
import { Cursor, sections } from "page/data.js";
import { amount, placeName } from "page/format.js";
import { Surface } from "page/parts/surface.js";
import { isSelected, state } from "page/state.js";
import { GUTTER } from "page/timeline/viewport.js";

/** @import { Pair } from "page/parts/dom.js" */
/** @import { Quantity } from "page/schema.js" */
/** @import { Viewport } from "page/timeline/viewport.js" */

/** @typedef {{times: Float64Array, values: Float32Array}} Steps The last time ends the last value. */

export const CURVE_LEGEND =
  "A line is the mean over threads or processes, its band their range; a dashed line is the selected rank.";

/** @type {Map<Quantity, Steps[]>} */
const unpacked = new Map();

/** @param {Quantity} quantity */
function stepsOf(quantity) {
  const all =
    unpacked.get(quantity) ??
    quantity.curves.map(({ offset, points, end }) => {
      const [cursor, times, values] = [
        new Cursor(sections.curves, offset),
        new Float64Array(points + 1),
        new Float32Array(points),
      ];
      for (let point = 0; point < points; point++) {
        times[point] = (times[point - 1] ?? 0) + cursor.integer();
        values[point] = cursor.float();
      }
      times[points] = end;
      return { times, values };
    });
  unpacked.set(quantity, all);
  return all;
}

/**
 * Fills `pixels` with the mean of a rate or the peak of a level, and with NaN where there is none.
 * @param {Float64Array} pixels
 * @param {Steps} steps
 * @param {boolean} isRate
 * @param {Viewport} viewport
 */
function sample(pixels, { times, values }, isRate, { from, span }) {
  const pixel = span / pixels.length;
  for (let x = 0, point = 0; x < pixels.length; x++) {
    const left = from + x * pixel;
    let sum = 0;
    let covered = 0;
    let peak = -Infinity;
    for (; point < values.length && times[point] < left + pixel; point++) {
      const overlap = Math.min(times[point + 1], left + pixel) - Math.max(times[point], left);
      if (overlap >= 0) {
        sum += overlap * values[point];
        covered += overlap;
        peak = Math.max(peak, values[point]);
      }
      if (times[point + 1] > left + pixel) break;
    }
    pixels[x] = covered === 0 ? NaN : isRate ? sum / covered : peak;
  }
}

/**
 * @param {Quantity} quantity
 * @param {Viewport} viewport
 * @param {number} width
 */
function envelope(quantity, viewport, width) {
  const [least, most, sum, count, chosenSum, chosenCount, pixels] = [
    Infinity,
    -Infinity,
    0,
    0,
    0,
    0,
    0,
  ].map((value) => new Float64Array(width).fill(value));
  stepsOf(quantity).forEach((steps, curve) => {
    sample(pixels, steps, quantity.isRate, viewport);
    const isChosen = isSelected(quantity.curves[curve]);
    for (let x = 0; x < width; x++) {
      const value = pixels[x];
      if (Number.isNaN(value)) continue;
      least[x] = Math.min(least[x], value);
      most[x] = Math.max(most[x], value);
      sum[x] += value;
      count[x]++;
      if (!isChosen) continue;
      chosenSum[x] += value;
      chosenCount[x]++;
    }
  });
  return {
    least,
    most,
    mean: sum.map((value, x) => value / count[x]),
    chosen: chosenSum.map((value, x) => value / chosenCount[x]),
  };
}

/**
 * @param {Viewport} viewport
 * @param {() => Quantity} source
 * @param {number} height
 */
export function curveTrack(viewport, source, height) {
  const show = (/** @type {number} */ value) =>
    amount(value, source().unit) + (source().isRate ? "/s" : "");
  let shown = envelope(source(), viewport, 0);

  const surface = new Surface("A metric over time", () => {
    surface.clear(height);
    surface.canvas.ariaLabel = `${source().name} over time`;
    shown = envelope(source(), viewport, Math.max(1, surface.width - GUTTER));
    const [low, high] = [
      shown.least.reduce((a, b) => Math.min(a, b), 0),
      shown.most.reduce((a, b) => Math.max(a, b), 0),
    ];
    const y = (/** @type {number} */ value) =>
      height - 6 - ((height - 18) * (value - low)) / (high - low || 1);
    const right = { room: GUTTER - 10, align: /** @type {const} */ ("right") };
    for (const value of new Set([low, high])) {
      surface.box(theme.line, GUTTER, Math.round(y(value)), surface.width, 1);
      surface.text(show(value), GUTTER - 9, y(value), right);
    }
    surface.text(source().name, GUTTER - 9, height / 2 + 3, { ...right, color: theme.text });

    const { pen } = surface;
    const isSingle = source().curves.length === 1;
    pen.globalAlpha = 0.22;
    shown.most.forEach((most, x) => {
      if (Number.isFinite(most))
        surface.box(
          css(PALETTE[0]),
          GUTTER + x,
          y(most),
          1,
          y(isSingle ? 0 : shown.least[x]) - y(most),
        );
    });
    pen.globalAlpha = 1;
    pen.lineWidth = 1.5;
    pen.lineJoin = "round";
    for (const values of isSingle ? [shown.mean] : [shown.mean, shown.chosen]) {
      pen.strokeStyle = values === shown.mean ? css(PALETTE[0]) : theme.text;
      pen.setLineDash(values === shown.mean ? [] : [4, 2]);
      pen.beginPath();
      values.forEach((value, x) =>
        pen[Number.isFinite(values[x - 1]) ? "lineTo" : "moveTo"](GUTTER + x + 0.5, y(value)),
      );
      pen.stroke();
    }
  });

  surface.onHover((at) => {
    const x = Math.floor(at - GUTTER);
    if (!Number.isFinite(shown.mean[x])) return null;
    const { name, curves } = source();
    /** @type {Pair[]} */
    const rows =
      curves.length === 1
        ? [[placeName(curves[0]), show(shown.mean[x])]]
        : [
            ["Most", show(shown.most[x])],
            ["Mean", show(shown.mean[x])],
            ["Least", show(shown.least[x])],
          ];
    if (curves.length > 1 && Number.isFinite(shown.chosen[x]))
      rows.push([
        placeName({ rank: state.rank ?? 0, thread: state.thread }),
        show(shown.chosen[x]),
      ]);
    return { title: `${name} at ${viewport.describe(viewport.time(at, surface))}`, rows };
  });
  return surface;
}
