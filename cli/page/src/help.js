// The list of keys and gestures.

import { button, el, pairs } from "page/parts/dom.js";

/** @type {[keys: string, action: string][]} */
const KEYS = [
  ["1 … 7", "Go to a view"],
  ["/", "Find a region"],
  ["Esc", "Clear the selection"],
  ["t", "Switch between light and dark"],
  ["Tab", "Go to the next chart, table or button"],
  ["← ↑ → ↓", "Move in a chart or table; with Shift, faster in a grid"],
  ["Enter", "Select what is under the cursor"],
  ["+ - 0", "Zoom in, out and to the whole, in the timeline and the flame graph"],
  ["n p", "Go to the next or previous call of the selected region in the timeline"],
];

export function help() {
  const keys = (/** @type {string} */ list) =>
    el(
      "span",
      {},
      ...list.split(" ").flatMap((key) => [key === "…" ? key : el("kbd", {}, key), " "]),
    );
  const dialog = el(
    "dialog",
    { "aria-label": "Keys" },
    el(
      "div",
      { class: "card-head" },
      el("h2", { class: "grow" }, "Keys"),
      button("Close", () => dialog.close()),
    ),
    pairs([
      ...KEYS.map(([list, action]) => /** @type {[Node, string]} */ ([keys(list), action])),
      ["Wheel, drag", "Zoom and move the timeline; over the names, the wheel scrolls"],
      ["Shift and drag", "Zoom to a span of time, as does a drag over the strip on top"],
      ["Double click", "Zoom to a call"],
    ]),
  );
  dialog.addEventListener("keydown", (event) => event.stopPropagation());
  return dialog;
}
