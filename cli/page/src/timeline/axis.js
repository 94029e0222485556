// The time axis.

import { theme } from "page/colors.js";
import { moment } from "page/format.js";
import { Surface, roundStep } from "page/parts/surface.js";
import { GUTTER, toSeconds, trace } from "page/timeline/viewport.js";

/** @import { Viewport } from "page/timeline/viewport.js" */

const HEIGHT = 22;
const LEAST_SPACING = 96;

/** @param {Viewport} viewport */
export function axis(viewport) {
  const surface = new Surface("Time axis", () => {
    surface.clear(HEIGHT);
    const [from, to] = [viewport.from, viewport.to].map((ticks) => trace.start + toSeconds(ticks));
    const step = roundStep(((to - from) * LEAST_SPACING) / Math.max(1, surface.width - GUTTER));
    for (let index = Math.ceil(from / step); index * step <= to; index++) {
      const x = Math.round(
        viewport.x((index * step - trace.start) * trace.ticksPerSecond, surface),
      );
      const label = moment(index * step, step, to);
      surface.box(theme.line, x, 4, 1, HEIGHT - 4);
      if (x + 4 + surface.pen.measureText(label).width <= surface.width)
        surface.text(label, x + 4, 11);
    }
  });
  return surface;
}
