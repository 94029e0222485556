// The critical path: the chain of work that decided how long the run took.

import { theme } from "page/colors.js";
import { GUTTER, trace } from "page/timeline/viewport.js";

/** @import { Surface } from "page/parts/surface.js" */
/** @import { Viewport } from "page/timeline/viewport.js" */

/** In a single thread it would only be that thread. */
export const hasCriticalPath = trace.lanes.length > 1 && trace.criticalPath.length > 0;

/**
 * @param {Surface} surface
 * @param {Viewport} viewport
 * @param {(lane: number) => number} laneY
 */
export function drawCriticalPath(surface, viewport, laneY) {
  const line = new Path2D();
  let before = NaN;
  for (const [lane, start, end] of trace.criticalPath) {
    if (end < viewport.from || start > viewport.to) continue;
    const left = Math.max(GUTTER, viewport.x(start, surface));
    const right = Math.min(surface.width, viewport.x(end, surface));
    // Steps between threads would fill the picture where they are closer than this.
    line[left - before < 1 && right - left > 3 ? "lineTo" : "moveTo"](left, laneY(lane));
    line.lineTo(right, laneY(lane));
    before = right;
  }
  // An edge in the opposite colour shows it on every region.
  for (const edge of [true, false]) {
    surface.pen.strokeStyle = edge ? theme.card : theme.text;
    surface.pen.lineWidth = edge ? 5 : 3;
    surface.pen.stroke(line);
  }
}
