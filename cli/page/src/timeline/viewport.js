// The span of time that is on the screen.

import { data } from "page/data.js";
import { moment } from "page/format.js";
import { clamp } from "page/parts/surface.js";

/** @import { Timeline } from "page/schema.js" */

/** @type {Timeline} */
export const trace = data.timeline ?? {
  ticksPerSecond: 1,
  start: 0,
  length: 1,
  isPart: false,
  ranks: "",
  samples: 0,
  arrows: 0,
  messages: 0,
  lanes: [],
  quantities: [],
  criticalPath: [],
};

/** The pixels left of every chart, for its names. */
export const GUTTER = 132;
/** Zooming ends at this many ticks. */
const NARROWEST = 20;

/** @param {number} ticks */
export function toSeconds(ticks) {
  return ticks / trace.ticksPerSecond;
}

export class Viewport {
  from = 0;
  to = trace.length;

  constructor(changed = () => {}) {
    this.changed = changed;
  }

  get span() {
    return this.to - this.from;
  }

  /**
   * @param {number} from
   * @param {number} to
   */
  show(from, to) {
    const span = Math.min(trace.length, Math.max(NARROWEST, to - from));
    this.from = clamp((from + to - span) / 2, 0, trace.length - span);
    this.to = this.from + span;
    this.changed();
  }

  /** @param {number} factor */
  zoom(factor, around = this.from + this.span / 2) {
    const allowed = Math.max(factor, NARROWEST / this.span);
    this.show(around - (around - this.from) * allowed, around + (this.to - around) * allowed);
  }

  /** @param {number} screens */
  pan(screens) {
    this.show(this.from + screens * this.span, this.to + screens * this.span);
  }

  /**
   * @param {number} time
   * @param {{width: number}} surface
   */
  x(time, { width }) {
    return GUTTER + ((time - this.from) / this.span) * (width - GUTTER);
  }

  /**
   * @param {number} x
   * @param {{width: number}} surface
   */
  time(x, { width }) {
    return this.from + ((x - GUTTER) / (width - GUTTER)) * this.span;
  }

  /**
   * A time from the start of the trace, about as exact as a pixel.
   * @param {number} time
   */
  describe(time) {
    return moment(
      trace.start + toSeconds(time),
      toSeconds(this.span / 1000),
      trace.start + toSeconds(this.to),
    );
  }
}
