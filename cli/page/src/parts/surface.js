// A canvas that follows its width and the screen's density, and is drawn at most once a frame.

import { theme } from "page/colors.js";
import { el } from "page/parts/dom.js";
import { hideTip, showTip } from "page/parts/tooltip.js";

/** @import { Tip } from "page/parts/tooltip.js" */

const FONT = `11px ${getComputedStyle(document.body).fontFamily}`;

export class Surface {
  width = 0;
  height = 0;
  density = 1;
  #isDue = false;

  /**
   * @param {string} label What it shows, for those who cannot see it.
   * @param {() => void} draw Begins with `clear`.
   */
  constructor(label, draw) {
    this.canvas = el("canvas", { role: "img", "aria-label": label, height: 0 });
    this.pen = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
    this.draw = draw;
    new ResizeObserver(() => this.canvas.clientWidth !== this.width && this.redraw()).observe(
      this.canvas,
    );
  }

  redraw() {
    if (this.#isDue) return;
    this.#isDue = true;
    requestAnimationFrame(() => {
      this.#isDue = false;
      this.width = this.canvas.clientWidth;
      if (this.width > 0) this.draw();
    });
  }

  /** @param {number} height */
  clear(height) {
    this.height = height;
    this.density = devicePixelRatio;
    this.canvas.style.height = `${height}px`;
    this.canvas.width = Math.round(this.width * this.density);
    this.canvas.height = Math.round(height * this.density);
    this.pen.scale(this.density, this.density);
    this.pen.font = FONT;
    this.pen.textBaseline = "middle";
  }

  /**
   * @param {string} color
   * @param {[x: number, y: number, width: number, height: number]} area
   */
  box(color, ...area) {
    this.pen.fillStyle = color;
    this.pen.fillRect(...area);
  }

  /** @param {[x: number, y: number, width: number, height: number]} area */
  outline(...area) {
    this.pen.strokeStyle = theme.text;
    this.pen.lineWidth = 1.5;
    this.pen.strokeRect(...area);
  }

  /**
   * Writes as much of `text` as fits into `room`.
   * @param {string} text
   * @param {number} x
   * @param {number} y
   * @param {{room?: number, color?: string, align?: CanvasTextAlign}} style
   */
  text(text, x, y, { room = 1000, color = theme.muted, align = "left" } = {}) {
    let kept = Math.min(text.length, Math.ceil(room / 3));
    const cut = () => (kept < text.length ? `${text.slice(0, kept)}…` : text);
    for (let width; kept > 0 && (width = this.pen.measureText(cut()).width) > room;) {
      kept = Math.min(kept - 1, Math.floor((kept * room) / width));
    }
    if (kept < Math.min(2, text.length)) return;
    this.pen.fillStyle = color;
    this.pen.textAlign = align;
    this.pen.fillText(cut(), x, y);
  }

  /** @param {(x: number, y: number) => Tip | null} describe */
  onHover(describe) {
    this.canvas.addEventListener("pointermove", ({ offsetX, offsetY, buttons }) => {
      showTip(buttons ? null : describe(offsetX, offsetY), this.canvas, offsetX, offsetY);
    });
    this.canvas.addEventListener("pointerleave", hideTip);
    this.canvas.addEventListener("blur", hideTip);
  }

  /** Puts it in the order of the Tab key, and has screen readers pass other keys on. */
  takeKeys() {
    this.canvas.tabIndex = 0;
    this.canvas.role = "application";
    return this.canvas;
  }
}

/**
 * The least of 1, 2, 5, 10, 20 and so on that is not below `least`.
 * @param {number} least
 */
export function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
export function clamp(value, least, most) {
  return Math.max(least, Math.min(most, value));
}
