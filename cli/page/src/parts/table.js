// A table that sorts by any column and is walked with the arrow keys. It may be a tree.

import { count } from "page/format.js";
import { button, el, fill, onKeys } from "page/parts/dom.js";
import { clamp } from "page/parts/surface.js";

/** @import { Child } from "page/parts/dom.js" */

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {string} [about]
 * @property {boolean} [isText] Else it is set flush right.
 * @property {(row: Row) => number | string | null} key
 * @property {(row: Row) => Child} show
 */

/**
 * @template Row
 * @typedef {object} Source
 * @property {string} label
 * @property {() => Column<Row>[]} columns Rows start out sorted by the second.
 * @property {(order: (a: Row, b: Row) => number) => Row[]} rows
 * @property {(row: Row) => boolean} [isSelected]
 * @property {(row: Row) => void} [choose]
 * @property {number} [batch] How many rows are shown at first.
 * @property {{level: (row: Row) => number, isOpen: (row: Row) => boolean | null, toggle: (row: Row) => void}} [tree]
 */

const BATCH = 200;

/**
 * @template Row
 * @param {Source<Row>} source
 */
export function table(source) {
  const [head, body, foot] = [el("tr", {}), el("tbody", {}), el("div", { class: "legend" })];
  const grid = el(
    "table",
    { role: source.tree ? "treegrid" : "grid", "aria-label": source.label },
    el("thead", {}, head),
    body,
  );
  let [sortBy, isAscending, first, limit] = [1, false, 0, source.batch ?? BATCH];
  /** @type {Row[]} */
  let rows = [];
  /** @type {Row | undefined} */
  let current;

  /** @param {Column<Row>[]} columns */
  function showHead(columns) {
    const hadFocus = head.contains(document.activeElement);
    const cells = columns.map(({ title, about, isText }, index) => {
      const sort = () => {
        [sortBy, isAscending] = [
          index,
          index === sortBy ? !isAscending : index === 0 || Boolean(isText),
        ];
        update();
      };
      const order = index === sortBy ? (isAscending ? "ascending" : "descending") : null;
      return el(
        "th",
        { scope: "col", class: isText ? "words" : null, "aria-sort": order, title: about ?? null },
        button(title, sort, { class: "" }),
      );
    });
    fill(head, ...cells);
    if (hadFocus) cells[sortBy].querySelector("button")?.focus();
  }

  /**
   * @param {Row} row
   * @param {Column<Row>[]} columns
   */
  function line(row, columns) {
    const element = el(
      "tr",
      {
        tabindex: -1,
        "aria-selected": source.isSelected?.(row) ?? null,
        "aria-level": source.tree ? source.tree.level(row) + 1 : null,
        "aria-expanded": source.tree?.isOpen(row) ?? null,
      },
      ...columns.map(({ show, isText }) => el("td", { class: isText ? "words" : null }, show(row))),
    );
    element.addEventListener("focus", () => (current = row));
    element.addEventListener("click", ({ target }) => {
      const clicked = /** @type {Element} */ (target);
      if (clicked.closest(".twisty")) toggle(row);
      else if (!clicked.closest("button")) source.choose?.(row);
    });
    return element;
  }

  /** @param {Row} [reveal] A row that must be among those shown. */
  function update(reveal) {
    const columns = source.columns();
    sortBy = Math.min(sortBy, columns.length - 1);
    const { key } = columns[sortBy];
    rows = source.rows((a, b) => {
      const [x, y] = (isAscending ? [a, b] : [b, a]).map((row) => key(row) ?? -Infinity);
      return typeof x === "string" ? x.localeCompare(String(y)) : Math.sign(x - Number(y)) || 0;
    });
    const wanted = reveal === undefined ? -1 : rows.indexOf(reveal);
    if (wanted >= 0 && (wanted < first || wanted >= first + limit))
      first = wanted - (wanted % limit);
    if (first >= rows.length) first = 0;

    const hadFocus = body.contains(document.activeElement);
    showHead(columns);
    const lines = rows.slice(first, first + limit).map((row) => line(row, columns));
    fill(body, ...lines);
    const stop = lines[rows.indexOf(/** @type {Row} */ (reveal ?? current)) - first] ?? lines[0];
    stop?.setAttribute("tabindex", "0");
    if (hadFocus) stop?.focus({ preventScroll: reveal === undefined });
    foot.hidden = rows.length <= limit;
    position.textContent = `${count(first + 1)}–${count(first + lines.length)} of ${count(rows.length)}`;
  }

  /** @param {Row} row */
  function toggle(row) {
    source.tree?.toggle(row);
    update();
  }

  const at = () => rows.indexOf(/** @type {Row} */ (current));
  const goTo = (/** @type {number} */ index) => update(rows[clamp(index, 0, rows.length - 1)]);
  const position = el("span", {});
  fill(
    foot,
    position,
    button("Previous", () => goTo(first - limit), { class: "link" }),
    button("Next", () => goTo(first + limit), { class: "link" }),
  );
  onKeys(body, {
    ArrowDown: () => goTo(at() + 1),
    ArrowUp: () => goTo(at() - 1),
    PageDown: () => goTo(at() + 20),
    PageUp: () => goTo(at() - 20),
    Home: () => goTo(0),
    End: () => goTo(Infinity),
    Enter: ({ target }) => /** @type {HTMLElement} */ (target).click(),
    ArrowRight: () =>
      source.tree?.isOpen(rows[at()]) === false
        ? toggle(rows[at()])
        : source.tree && goTo(at() + 1),
    ArrowLeft: () => {
      const [{ tree }, index] = [source, at()];
      if (tree?.isOpen(rows[index])) toggle(rows[index]);
      else if (tree)
        goTo(
          rows.findLastIndex(
            (row, above) => above < index && tree.level(row) < tree.level(rows[index]),
          ),
        );
    },
  });
  return { element: el("div", {}, el("div", { class: "scroller" }, grid), foot), update };
}
