// A grid of coloured cells, for the heat map and the matrices.

import { css, inkOn, ramp, theme } from "page/colors.js";
import { el, fill, onKeys } from "page/parts/dom.js";
import { Surface, clamp, roundStep } from "page/parts/surface.js";
import { showTip } from "page/parts/tooltip.js";

/** @import { Ramp } from "page/colors.js" */
/** @import { Tip } from "page/parts/tooltip.js" */

/**
 * @typedef {object} Axis
 * @property {string} title
 * @property {string[]} labels
 * @property {(index: number) => boolean} isSelected
 */

/**
 * @typedef {object} Cells
 * @property {Axis} rows
 * @property {Axis} columns
 * @property {ArrayLike<number>[]} values By row.
 * @property {Ramp} ramp
 * @property {boolean} isSquare Else rows have room for long labels.
 * @property {(value: number) => string} format
 * @property {(row: number, column: number) => Tip} describe
 * @property {(row: number, column: number | null) => void} choose
 */

const TOP = 38;
const ROW = 22;

/**
 * @param {string} label
 * @param {() => Cells} source
 */
export function grid(label, source) {
  const surface = new Surface(label, draw);
  const legend = el("span", { class: "scale" });
  let cells = source();
  let [left, width, height] = [0, 1, 1];
  const cursor = { row: 0, column: 0 };

  /** The cell in a pixel that covers several: the most extreme, so that an outlier always shows. */
  function extreme(/** @type {number} */ row, /** @type {number} */ column) {
    const [values, group] = [cells.values[row], Math.ceil(1 / width)];
    const first = column - (column % group);
    let found = first;
    for (let other = first + 1; other < Math.min(first + group, values.length); other++) {
      if (Math.abs(values[other]) > Math.abs(values[found])) found = other;
    }
    return found;
  }

  function draw() {
    const { rows, columns, values, isSquare, format } = cells;
    left = isSquare ? 56 : Math.min(260, surface.width / 3);
    width = Math.min(
      (isSquare ? Math.min(440, surface.width - left - 2) : surface.width - left - 2) /
        columns.labels.length,
      isSquare ? 90 : 320,
    );
    height = isSquare ? width : ROW;
    surface.clear(Math.ceil(TOP + height * rows.labels.length + 2));

    let most = 0;
    for (const row of values)
      for (let column = 0; column < row.length; column++)
        most = Math.max(most, Math.abs(row[column]));
    const least = cells.ramp === "difference" ? -most : 0;
    const colors = ramp(cells.ramp);
    const styles = colors.map(css);
    const group = Math.ceil(1 / width);
    const [gapX, gapY] = [width, height].map((size) => (size >= 8 ? 1 : 0));
    const snap = (/** @type {number} */ at) => Math.round(at * surface.density) / surface.density;
    values.forEach((row, index) => {
      const y = snap(TOP + index * height);
      for (let column = 0; column < row.length; column += group) {
        const value = row[extreme(index, column)];
        const level =
          most > 0
            ? clamp(Math.round((255 * (value - least)) / (most - least)), 0, 255)
            : cells.ramp === "amount"
              ? 0
              : 128;
        const x = snap(left + column * width);
        surface.box(
          styles[level],
          x,
          y,
          snap(left + (column + group) * width) - x - gapX,
          snap(TOP + (index + 1) * height) - y - gapY,
        );
        if (width >= 54 && value !== 0) {
          surface.text(format(value), x + width / 2, y + height / 2, {
            room: width - 2,
            align: "center",
            color: inkOn(colors[level]),
          });
        }
      }
    });
    drawAxes();
    const stops = [0, 64, 128, 191, 255].map((level) => styles[level]);
    fill(
      legend,
      format(least),
      el("span", {
        class: "ramp",
        style: `background: linear-gradient(90deg, ${stops.join(",")})`,
      }),
      format(most),
    );
  }

  function drawAxes() {
    const { rows, columns, isSquare } = cells;
    const [wide, tall] = [width * columns.labels.length, height * rows.labels.length];
    surface.text(columns.title, left + wide / 2, 8, { align: "center" });
    surface.text(rows.title, left - 8, TOP - 11, { align: "right" });
    const room = 8 + 7 * (columns.labels.at(-1)?.length ?? 0);
    const [everyColumn, everyRow] = [room / width, 16 / height].map((least) =>
      Math.max(1, roundStep(least)),
    );
    columns.labels.forEach((text, index) => {
      if (index % everyColumn === 0)
        surface.text(text, left + (index + 0.5) * width, TOP - 11, { align: "center" });
    });
    rows.labels.forEach((text, index) => {
      const style = {
        room: left - 10,
        align: /** @type {const} */ ("right"),
        color: isSquare ? theme.muted : theme.text,
      };
      if (index % everyRow === 0) surface.text(text, left - 8, TOP + (index + 0.5) * height, style);
      if (rows.isSelected(index)) surface.outline(left, TOP + index * height, wide, height);
    });
    const first = columns.labels.findIndex((_, index) => columns.isSelected(index));
    const last = columns.labels.findLastIndex((_, index) => columns.isSelected(index));
    if (first >= 0) surface.outline(left + first * width, TOP, (last + 1 - first) * width, tall);
    if (surface.canvas.matches(":focus-visible"))
      surface.outline(left + cursor.column * width, TOP + cursor.row * height, width, height);
  }

  /**
   * @param {number} x
   * @param {number} y
   * @returns {[number, number | null] | null}
   */
  function cellAt(x, y) {
    const [row, column] = [Math.floor((y - TOP) / height), Math.floor((x - left) / width)];
    if (!cells.values[row] || column >= cells.columns.labels.length) return null;
    return [row, column < 0 ? null : extreme(row, column)];
  }

  /** @type {(down: number, right: number) => (event: KeyboardEvent) => void} */
  const move = (down, right) => (event) => {
    const stride = event.shiftKey ? 20 : 1;
    cursor.row = clamp(cursor.row + down * stride, 0, cells.rows.labels.length - 1);
    cursor.column = clamp(cursor.column + right * stride, 0, cells.columns.labels.length - 1);
    showTip(
      cells.describe(cursor.row, cursor.column),
      surface.canvas,
      left + (cursor.column + 0.5) * width,
      TOP + (cursor.row + 0.5) * height,
      true,
    );
    surface.redraw();
  };
  onKeys(surface.takeKeys(), {
    ArrowUp: move(-1, 0),
    ArrowDown: move(1, 0),
    ArrowLeft: move(0, -1),
    ArrowRight: move(0, 1),
    Enter: () => cells.choose(cursor.row, cursor.column),
  });
  surface.onHover((x, y) => {
    const [row, column] = cellAt(x, y) ?? [0, null];
    return column === null ? null : cells.describe(row, column);
  });
  surface.canvas.addEventListener("click", ({ offsetX, offsetY }) => {
    const cell = cellAt(offsetX, offsetY);
    if (cell) cells.choose(...cell);
  });

  return {
    element: el("div", {}, surface.canvas, el("div", { class: "legend" }, legend)),
    update() {
      cells = source();
      cursor.column = Math.min(cursor.column, cells.columns.labels.length - 1);
      cursor.row = Math.min(cursor.row, cells.rows.labels.length - 1);
      surface.redraw();
    },
  };
}
