// The whole timeline in small, for the overview.

import { el } from "page/parts/dom.js";
import { Surface } from "page/parts/surface.js";
import { select } from "page/state.js";
import { axis } from "page/timeline/axis.js";
import { probe } from "page/timeline/probe.js";
import { drawRows, fitted, heightOf } from "page/timeline/rows.js";
import { GUTTER, Viewport } from "page/timeline/viewport.js";

/** @import { View } from "page/schema.js" */

const ROOM = 160;

/** @returns {View} */
export function preview() {
  const [viewport, rows] = [new Viewport(), fitted(ROOM)];
  const ticks = axis(viewport);
  const surface = new Surface("What each thread did over time", () => {
    surface.clear(heightOf(rows));
    drawRows(surface, viewport, rows, 0);
  });
  /** @type {(x: number, y: number) => ReturnType<typeof probe>} */
  const find = (x, y) => {
    const row = rows.findLast((each) => each.y <= y);
    return row && x >= GUTTER
      ? probe(row, viewport.time(x, surface), viewport.span / (surface.width - GUTTER), viewport)
      : null;
  };
  surface.onHover((x, y) => find(x, y)?.tip ?? null);
  surface.canvas.addEventListener("click", ({ offsetX, offsetY }) =>
    select({ region: find(offsetX, offsetY)?.region ?? null }),
  );
  return {
    element: el("div", {}, ticks.canvas, surface.canvas),
    update: () => [ticks, surface].forEach((each) => each.redraw()),
  };
}
