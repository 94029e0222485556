// The mean of all threads over the whole time, with the span that is in view marked on it.

import { theme } from "page/colors.js";
import { Surface } from "page/parts/surface.js";
import { state } from "page/state.js";
import { onDrag } from "page/timeline/gestures.js";
import { lanes } from "page/timeline/lanes.js";
import { Painter } from "page/timeline/paint.js";
import { GUTTER, Viewport } from "page/timeline/viewport.js";

const HEIGHT = 40;

/** @param {Viewport} viewport */
export function strip(viewport) {
  const whole = new Viewport();
  /** Painting reads every lane, so it is done only when the picture changes. @type {{key: string, painter: Painter} | undefined} */
  let painted;

  const surface = new Surface("All threads over the whole time", () => {
    surface.clear(HEIGHT);
    const key = [surface.canvas.width, state.region, theme.isDark].join();
    if (painted?.key !== key) {
      painted = { key, painter: new Painter(surface, whole) };
      painted.painter.addLanes(lanes);
      painted.painter.band(0, HEIGHT);
    }
    painted.painter.finish();
    surface.text("All threads", GUTTER - 9, HEIGHT / 2, { align: "right" });
    if (viewport.span >= whole.span) return;
    const [left, right] = [viewport.from, viewport.to].map((time) => whole.x(time, surface));
    surface.pen.globalAlpha = 0.6;
    surface.box(theme.card, GUTTER, 0, left - GUTTER, HEIGHT);
    surface.box(theme.card, right, 0, surface.width - right, HEIGHT);
    surface.pen.globalAlpha = 1;
    surface.outline(left, 1, right - left, HEIGHT - 2);
  });

  surface.canvas.style.cursor = "col-resize";
  onDrag(surface.canvas, {
    move({ from, to }) {
      const [first, last] = [from.x, to.x].map((x) =>
        Math.max(0, Math.min(whole.to, whole.time(x, surface))),
      );
      viewport.show(Math.min(first, last), Math.max(first, last));
    },
    click: ({ x }) => viewport.pan((whole.time(x, surface) - viewport.from) / viewport.span - 0.5),
  });
  return surface;
}
