// Tells a drag from a click, and turns the wheel into zooming and panning.

import { GUTTER } from "page/timeline/viewport.js";

/** @import { Surface } from "page/parts/surface.js" */
/** @import { Viewport } from "page/timeline/viewport.js" */

/** @typedef {{x: number, y: number}} Point */
/** @typedef {{from: Point, before: Point, to: Point, hasShift: boolean}} Drag */

/** A pointer that moves fewer pixels has clicked. */
const TREMOR = 4;

/**
 * @param {HTMLElement} element
 * @param {{move: (drag: Drag) => void, end?: (drag: Drag) => void, click: (at: Point, clicks: number) => void}} actions
 */
export function onDrag(element, { move, end, click }) {
  /** @type {Drag | null} */
  let drag = null;
  let hasMoved = false;
  const point = (/** @type {MouseEvent} */ event) => ({ x: event.offsetX, y: event.offsetY });
  element.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    drag = { from: point(event), before: point(event), to: point(event), hasShift: event.shiftKey };
    hasMoved = false;
    element.setPointerCapture(event.pointerId);
  });
  element.addEventListener("pointermove", (event) => {
    if (!drag) return;
    hasMoved ||= Math.hypot(event.offsetX - drag.from.x, event.offsetY - drag.from.y) > TREMOR;
    if (hasMoved) move((drag = { ...drag, before: drag.to, to: point(event) }));
  });
  element.addEventListener("lostpointercapture", () => {
    if (drag && hasMoved) end?.(drag);
    drag = null;
  });
  element.addEventListener("click", (event) => hasMoved || click(point(event), event.detail));
}

/**
 * Over the names, the wheel is left to scroll.
 * @param {Surface} surface
 * @param {Viewport} viewport
 */
export function onWheel(surface, viewport) {
  const turn = (/** @type {WheelEvent} */ event) => {
    if (event.offsetX < GUTTER) return;
    event.preventDefault();
    const { deltaX, deltaY, shiftKey } = event;
    if (shiftKey || Math.abs(deltaX) > Math.abs(deltaY))
      viewport.pan((deltaX || deltaY) / surface.width);
    // A pinch on a touchpad comes with Ctrl, and in small steps.
    else
      viewport.zoom(
        Math.exp(Math.max(-1, Math.min(1, deltaY / (event.ctrlKey ? 100 : 300)))),
        viewport.time(event.offsetX, surface),
      );
  };
  surface.canvas.addEventListener("wheel", turn, { passive: false });
}
