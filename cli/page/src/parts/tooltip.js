// The one tooltip. What the keyboard brings up is also read aloud.

import { el, fill, pairs } from "page/parts/dom.js";

/** @import { Pair } from "page/parts/dom.js" */
/** @typedef {{title: string, rows: Pair[]}} Tip */

const box = el("div", { class: "tooltip floating", role: "tooltip", hidden: "" });
const spoken = el("div", { class: "unseen", "aria-live": "polite" });
document.body.append(box, spoken);

/**
 * @param {Tip | null} tip
 * @param {Element} over
 * @param {number} x From the corner of `over`, as is `y`.
 * @param {number} y
 */
export function showTip(tip, over, x, y, aloud = false) {
  box.hidden = tip === null;
  if (tip === null) return;
  fill(box, el("strong", {}, tip.title), pairs(tip.rows));
  if (aloud) spoken.textContent = box.innerText;
  const { left, top } = over.getBoundingClientRect();
  box.style.left = "0";
  /** @type {(at: number, size: number, room: number) => string} */
  const beside = (at, size, room) =>
    `${Math.max(4, at + 14 + size < room ? at + 14 : at - 10 - size)}px`;
  box.style.top = beside(top + y, box.offsetHeight, innerHeight);
  box.style.left = beside(left + x, box.offsetWidth, innerWidth);
}

export function hideTip() {
  box.hidden = true;
}
