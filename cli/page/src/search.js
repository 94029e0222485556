// Finds a region by a part of its name.

import { data } from "page/data.js";
import { seconds } from "page/format.js";
import { el, fill, onKeys, regionName } from "page/parts/dom.js";
import { select } from "page/state.js";

const LISTED = 12;

export function search() {
  const list = el("ul", {
    id: "matches",
    class: "floating",
    role: "listbox",
    "aria-label": "Regions",
    hidden: "",
  });
  const input = el("input", {
    role: "combobox",
    placeholder: "Find a region  /",
    "aria-label": "Find a region",
    "aria-controls": "matches",
    "aria-expanded": false,
    spellcheck: false,
  });
  /** @type {number[]} */
  let matches = [];
  let active = 0;

  /** @param {boolean} isOpen */
  function show(isOpen) {
    const options = matches.map((region, index) => {
      const time = el(
        "span",
        { class: "muted" },
        seconds(data.regions[region].costs?.total ?? null),
      );
      const option = el(
        "li",
        { id: `match-${index}`, role: "option", "aria-selected": index === active },
        regionName(region),
        time,
      );
      // A click would come after the list has closed.
      option.addEventListener("pointerdown", () => choose(index));
      return option;
    });
    fill(
      list,
      ...options,
      options.length === 0 && el("li", { class: "muted" }, "No region has that in its name"),
    );
    list.hidden = !isOpen;
    input.ariaExpanded = String(isOpen);
    input.setAttribute("aria-activedescendant", `match-${active}`);
  }

  function find() {
    const words = input.value.toLowerCase().split(/\s+/);
    const isMatch = (/** @type {string} */ name) =>
      words.every((word) => name.toLowerCase().includes(word));
    const isExact = (/** @type {number} */ region) =>
      Number(data.regions[region].name === input.value);
    const all = data.regions.flatMap(({ name }, region) => (isMatch(name) ? [region] : []));
    [matches, active] = [all.toSorted((a, b) => isExact(b) - isExact(a)).slice(0, LISTED), 0];
    show(true);
  }

  /** @param {number} index */
  function choose(index) {
    if (index >= matches.length) return;
    select({ region: matches[index] });
    input.value = "";
    input.blur();
  }

  const move = (/** @type {number} */ step) => () => {
    active = (active + step + matches.length) % matches.length || 0;
    show(true);
  };
  input.addEventListener("input", find);
  input.addEventListener("focus", find);
  input.addEventListener("blur", () => show(false));
  // Typing must not reach the page's own shortcuts.
  input.addEventListener("keydown", (event) => event.stopPropagation());
  onKeys(input, {
    ArrowDown: move(1),
    ArrowUp: move(-1),
    Enter: () => choose(active),
    Escape: () => input.blur(),
  });
  return { element: el("div", { class: "search" }, input, list), focus: () => input.focus() };
}
