// Messages, as arrows from where they were sent to where they arrived.

import { theme } from "page/colors.js";
import { Cursor, sections } from "page/data.js";
import { bytes, placeName, seconds } from "page/format.js";
import { isSelected, state } from "page/state.js";
import { GUTTER, toSeconds, trace } from "page/timeline/viewport.js";

/** @import { Surface } from "page/parts/surface.js" */
/** @import { Tip } from "page/parts/tooltip.js" */
/** @import { Anchor } from "page/timeline/rows.js" */
/** @import { Viewport } from "page/timeline/viewport.js" */

/** @typedef {{sent: number, received: number, from: number, to: number, size: number, tag: number}} Message */
/** @typedef {{message: Message, x: number, y: number, dx: number, dy: number}} Arrow */

/** More would hide the regions behind them. */
const MOST_DRAWN = 240;
const REACH = 3;

/** @returns {Message[]} */
function unpack() {
  const cursor = new Cursor(sections.arrows, 0);
  const signed = () => {
    const zigzag = cursor.integer();
    return zigzag % 2 === 0 ? zigzag / 2 : -(zigzag + 1) / 2;
  };
  let sent = 0;
  return Array.from({ length: trace.arrows }, () => {
    sent += signed();
    return {
      sent,
      received: sent + signed(),
      from: cursor.integer(),
      to: cursor.integer(),
      size: cursor.integer(),
      tag: cursor.integer(),
    };
  });
}

export class Arrows {
  #messages = unpack();
  /** @type {Arrow[]} */
  #drawn = [];

  /**
   * Draws the messages in view, or those of the selected rank, and says how many.
   * @param {Surface} surface
   * @param {Viewport} viewport
   * @param {Anchor} laneY
   */
  draw(surface, viewport, laneY) {
    // A call stack that begins above the surface may reach into it.
    const isNear = (/** @type {number} */ lane) =>
      Math.abs(laneY(lane, -1) - surface.height / 2) <= surface.height;
    const isWanted = trace.lanes.map(
      (head, lane) => isNear(lane) && (state.rank === null || isSelected(head)),
    );
    const { from: first, to: last } = viewport;
    const inView = this.#messages.filter(
      ({ sent, received, from, to }) =>
        Math.max(sent, received) >= first &&
        Math.min(sent, received) <= last &&
        (isWanted[from] || isWanted[to]),
    );
    // The golden ratio picks evenly, and falls in step with no pattern of the program.
    const picked = inView.filter(
      (_, index) => ((index * 0.6180339887) % 1) * inView.length < MOST_DRAWN,
    );
    this.#drawn = picked.map((message) => {
      const [x, y] = [viewport.x(message.sent, surface), laneY(message.from, message.sent)];
      return {
        message,
        x,
        y,
        dx: viewport.x(message.received, surface) - x,
        dy: laneY(message.to, message.received - 1) - y,
      };
    });

    const { pen } = surface;
    pen.save();
    pen.rect(GUTTER, 0, surface.width, surface.height);
    pen.clip();
    pen.strokeStyle = pen.fillStyle = theme.isDark ? "#ffffff" : theme.text;
    pen.globalAlpha = picked.length > MOST_DRAWN / 2 ? 0.55 : 0.85;
    pen.lineWidth = 0.9;
    for (const { x, y, dx, dy } of this.#drawn) {
      const angle = Math.atan2(dy, dx);
      pen.beginPath();
      pen.moveTo(x, y);
      pen.lineTo(x + dx, y + dy);
      pen.stroke();
      pen.beginPath();
      pen.moveTo(x + dx, y + dy);
      for (const side of [-0.42, 0.42])
        pen.lineTo(x + dx - 6 * Math.cos(angle + side), y + dy - 6 * Math.sin(angle + side));
      pen.fill();
    }
    pen.restore();
    return { drawn: picked.length, inView: inView.length };
  }

  hide() {
    this.#drawn = [];
  }

  /**
   * @param {number} atX
   * @param {number} atY
   * @param {Viewport} viewport
   * @returns {Tip | null}
   */
  describe(atX, atY, viewport) {
    const near = this.#drawn.find(({ x, y, dx, dy }) => {
      const along = Math.max(
        0,
        Math.min(1, ((atX - x) * dx + (atY - y) * dy) / (dx * dx + dy * dy)),
      );
      return Math.hypot(x + along * dx - atX, y + along * dy - atY) < REACH;
    });
    if (!near) return null;
    const { sent, received, from, to, size, tag } = near.message;
    return {
      title: `Message of ${bytes(size)}`,
      rows: [
        ["From", placeName(trace.lanes[from])],
        ["To", placeName(trace.lanes[to])],
        ["Tag", String(tag)],
        ["Sent at", viewport.describe(sent)],
        ["Received after", seconds(toSeconds(received - sent))],
      ],
    };
  }
}
