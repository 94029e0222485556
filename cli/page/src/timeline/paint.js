// Paints stretches of time pixel by pixel. Each pixel shows what it covers, in proportion, so a
// picture is true at every zoom, and its cost does not depend on how long the stretches are.

import { FADED, PALETTE, mix, regionColor, rgb, theme, tones } from "page/colors.js";
import { state } from "page/state.js";
import { GUTTER } from "page/timeline/viewport.js";

/** @import { Surface } from "page/parts/surface.js" */
/** @import { Lane, Stretches } from "page/timeline/lanes.js" */
/** @import { Viewport } from "page/timeline/viewport.js" */

/** After the palette's tones come the selected region's own time, and its time with what it calls. */
const [CHOSEN, INSIDE] = [PALETTE.length, PALETTE.length + 1];
/** A band with fewer pixels mixes its colours instead of stacking them. */
const LEAST_STACKED = 8;

/** @type {(red: number, green: number, blue: number, opacity: number) => number} */
const packed = (red, green, blue, opacity) =>
  (red << 24) | (green << 16) | (blue << 8) | Math.round(255 * opacity);

export class Painter {
  /**
   * @param {Surface} surface Cleared already.
   * @param {Viewport} viewport
   */
  constructor(surface, viewport) {
    this.surface = surface;
    this.viewport = viewport;
    this.left = Math.round(GUTTER * surface.density);
    this.width = Math.max(1, surface.canvas.width - this.left);
    this.image = surface.pen.createImageData(this.width, Math.max(1, surface.canvas.height));
    this.pixels = new DataView(this.image.data.buffer);
    /** For each tone: how much more of a pixel it covers than of the pixel before. */
    this.steps = Array.from({ length: INSIDE + 1 }, () => new Float64Array(this.width + 2));
    this.isUsed = new Uint8Array(INSIDE + 1);
    this.full = [
      ...PALETTE,
      state.region === null ? PALETTE[0] : regionColor(state.region, state.region),
    ];
    this.faded = this.full.map((color, tone) =>
      state.region === null || tone === CHOSEN ? color : mix(color, rgb(theme.card), FADED),
    );
  }

  /**
   * @param {Stretches} stretches
   * @param {number} weight
   * @param {number} [onlyTone]
   */
  add(stretches, weight, onlyTone) {
    const { start, end, region, share, length } = stretches;
    const { from, to, span } = this.viewport;
    const [scale, chosen] = [this.width / span, state.region ?? -1];
    for (let index = stretches.firstAfter(from); index < length && start[index] < to; index++) {
      const tone = onlyTone ?? (region[index] === chosen ? CHOSEN : tones[region[index]]);
      const steps = this.steps[tone];
      const left = Math.max(0, (start[index] - from) * scale);
      const right = Math.min(this.width, (end[index] - from) * scale);
      const first = left | 0;
      const last = right | 0;
      const height = weight * share[index];
      steps[first] += height * (first + 1 - left);
      steps[first + 1] += height * (left - first);
      steps[last] -= height * (last + 1 - right);
      steps[last + 1] -= height * (right - last);
      this.isUsed[tone] = 1;
    }
  }

  /**
   * Adds the mean of some lanes. What the selected region calls stays in colour too.
   * @param {Lane[]} lanes
   */
  addLanes(lanes) {
    for (const lane of lanes) {
      this.add(lane.innermost, 1 / lanes.length);
      if (state.region !== null) this.add(lane.visitsOf(state.region), 1 / lanes.length, INSIDE);
    }
  }

  /**
   * Paints what was added as a band, and starts anew.
   * @param {number} y
   * @param {number} height
   */
  band(y, height, mayStack = true) {
    const [top, bottom] = [y, y + height].map((edge) => Math.round(edge * this.surface.density));
    const used = this.full.flatMap((_, tone) => (this.isUsed[tone] ? [tone] : []));
    for (const tone of [...used, INSIDE]) {
      const steps = this.steps[tone];
      for (let x = 1; x < this.width; x++) steps[x] += steps[x - 1];
    }
    if (mayStack && height >= LEAST_STACKED) this.#stack(used, top, bottom);
    else for (let x = 0; x < this.width; x++) this.#column(x, top, bottom, this.#mixture(used, x));
    for (const tone of [...used, INSIDE]) this.steps[tone].fill(0);
    this.isUsed.fill(0);
  }

  /** @type {(tone: number, channel: number, x: number) => number} */
  #color = (tone, channel, x) => {
    const faded = this.faded[tone][channel];
    return faded + (this.full[tone][channel] - faded) * this.steps[INSIDE][x];
  };

  /**
   * Where time is cut finer than the pixels, each tone gets its part of the height.
   * @param {number[]} used
   * @param {number} top
   * @param {number} bottom
   */
  #stack(used, top, bottom) {
    const isPlain = Array.from({ length: this.width }, (_, x) =>
      used.every((tone) => Math.abs(this.steps[tone][x] - 0.5) > 0.4999),
    );
    for (let x = 0; x < this.width; x++) {
      // Stacking the one pixel where two long stretches meet would only fray their edge.
      if (isPlain[x] || (isPlain[x - 1] && isPlain[x + 1])) {
        this.#column(x, top, bottom, this.#mixture(used, x));
        continue;
      }
      let below = bottom;
      let covered = 0;
      for (const tone of used) {
        covered += this.steps[tone][x];
        const above = bottom - Math.round(Math.min(1, covered) * (bottom - top));
        if (above < below)
          this.#column(
            x,
            above,
            below,
            packed(this.#color(tone, 0, x), this.#color(tone, 1, x), this.#color(tone, 2, x), 1),
          );
        below = above;
      }
    }
  }

  /**
   * The mean colour of a pixel.
   * @param {number[]} used
   * @param {number} x
   */
  #mixture(used, x) {
    let red = 0;
    let green = 0;
    let blue = 0;
    let covered = 0;
    for (const tone of used) {
      const share = this.steps[tone][x];
      if (share < 1e-6) continue;
      red += share * this.#color(tone, 0, x);
      green += share * this.#color(tone, 1, x);
      blue += share * this.#color(tone, 2, x);
      covered += share;
    }
    // A call far shorter than a pixel must not vanish.
    return covered === 0
      ? 0
      : packed(red / covered, green / covered, blue / covered, 0.25 + 0.75 * Math.min(1, covered));
  }

  /** @type {(x: number, top: number, bottom: number, color: number) => void} */
  #column = (x, top, bottom, color) => {
    const last = Math.min(bottom, this.image.height);
    for (let y = Math.max(0, top); y < last; y++)
      this.pixels.setInt32(4 * (y * this.width + x), color);
  };

  /** Puts the bands on the surface. */
  finish() {
    this.surface.pen.putImageData(this.image, this.left, 0);
  }
}
