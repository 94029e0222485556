// Builds elements. Text only ever becomes text nodes, so no name can turn into markup.

import { PALETTE, css, kindTone, tones } from "page/colors.js";
import { data } from "page/data.js";
import { placeName } from "page/format.js";
import { select } from "page/state.js";

/** @import { Place } from "page/schema.js" */
/** @typedef {Node | string | null | false} Child */
/** @typedef {[label: Child, value: Child]} Pair */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | null>} attributes Null leaves one out.
 * @param {Child[]} children
 */
export function el(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== null) element.setAttribute(name, String(value));
  }
  fill(element, ...children);
  return element;
}

/**
 * @param {Element} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...children.filter((child) => child !== null && child !== false));
}

/**
 * @param {Child} label
 * @param {() => void} act
 * @param {Record<string, string | boolean>} attributes
 */
export function button(label, act, attributes = {}) {
  const element = el("button", { type: "button", class: "button", ...attributes }, label);
  element.addEventListener("click", act);
  return element;
}

/**
 * A button that stays pressed.
 * @param {string} label
 * @param {boolean} isPressed
 * @param {() => void} changed
 */
export function toggle(label, isPressed, changed) {
  const element = button(label, () => {
    element.ariaPressed = String(element.ariaPressed !== "true");
    changed();
  });
  element.ariaPressed = String(isPressed);
  return element;
}

/**
 * A few buttons of which one is pressed, or a menu if they are many. With one option, nothing.
 * @param {string} label
 * @param {string[]} options
 * @param {() => void} changed
 */
export function choice(label, options, changed, index = 0) {
  const menu = el(
    "select",
    { "aria-label": label },
    ...options.map((text) => el("option", {}, text)),
  );
  const buttons = options.map((text, at) =>
    button(text, () => choose(at), { class: "", "aria-pressed": at === index }),
  );
  const isMenu = options.length > 3 || options.join("").length > 48;
  const group = el("span", { class: "choice", role: "group", "aria-label": label }, ...buttons);
  const chosen = { index, element: options.length > 1 && (isMenu ? menu : group) };
  /** @param {number} at */
  function choose(at) {
    chosen.index = at;
    buttons.forEach((each, other) => each.setAttribute("aria-pressed", String(other === at)));
    changed();
  }
  menu.selectedIndex = index;
  menu.addEventListener("change", () => choose(menu.selectedIndex));
  return chosen;
}

/**
 * @param {string} title
 * @param {Child} about
 * @param {Child[]} controls
 * @param {Child[]} body
 */
export function card(title, about, controls, ...body) {
  const head = el(
    "div",
    { class: "card-head" },
    el("h2", {}, title),
    el("span", { class: "muted" }, about),
    ...controls,
  );
  return el("section", { class: "card", "aria-label": title }, head, ...body);
}

/** @param {Child[]} children */
export function stack(...children) {
  return el("div", { class: "stack" }, ...children);
}

/** @param {Child[]} children */
export function note(...children) {
  return el("p", { class: "note" }, ...children);
}

/** @param {Pair[]} rows */
export function pairs(rows) {
  return el(
    "dl",
    { class: "pairs" },
    ...rows.flatMap(([label, value]) => [el("dt", {}, label), el("dd", {}, value)]),
  );
}

/**
 * @param {number} tone
 * @param {string} text
 */
export function swatched(tone, text) {
  const swatch = el("span", { class: "swatch", style: `background: ${css(PALETTE[tone])}` });
  return el("span", { class: "name", title: text }, swatch, el("span", { class: "text" }, text));
}

/** @param {number} region */
export function regionName(region, text = data.regions[region].name) {
  return swatched(tones[region], text);
}

/** @param {number} region */
export function regionLink(region) {
  return button(regionName(region), () => select({ region }), { class: "link" });
}

/** @param {Place} place */
export function placeLink(place) {
  return button(el("span", { class: "text" }, placeName(place)), () => select(place), {
    class: "link",
  });
}

/**
 * Says what the hues mean.
 * @param {Child[]} more
 */
export function kindLegend(...more) {
  const used = new Set(data.regions.map(({ kind }) => kind));
  const entries = data.kinds.map((name, kind) => used.has(kind) && swatched(kindTone(kind), name));
  return el("div", { class: "legend" }, ...entries, ...more);
}

/**
 * A figure, with a bar for its part of the whole.
 * @param {string} text
 * @param {number} share
 */
export function withBar(text, share) {
  const filled = el("span", { style: `width: ${100 * (share || 0)}%` });
  return el("span", {}, text, el("span", { class: "bar" }, filled));
}

/**
 * Runs the action for a key that is pressed in `target`, unless the browser has a use for it.
 * @param {HTMLElement} target
 * @param {Record<string, (event: KeyboardEvent) => void>} actions
 */
export function onKeys(target, actions) {
  target.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(actions, event.key))
      return;
    event.preventDefault();
    event.stopPropagation();
    actions[event.key](event);
  });
}
