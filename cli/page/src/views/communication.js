// Who sent to whom, and who waited for whom.

import { data, ranks } from "page/data.js";
import { NONE, amount, placeName, seconds } from "page/format.js";
import { numberColumn } from "page/parts/costs.js";
import {
  card,
  choice,
  el,
  fill,
  note,
  pairs,
  placeLink,
  regionLink,
  regionName,
  stack,
} from "page/parts/dom.js";
import { grid } from "page/parts/grid.js";
import { table } from "page/parts/table.js";
import { select, state } from "page/state.js";

/** @import { Cells } from "page/parts/grid.js" */
/** @import { Column } from "page/parts/table.js" */
/** @import { Matrix, Place, View, Wait } from "page/schema.js" */

/**
 * @param {number} index Of a row or a column.
 * @returns {Place}
 */
const placeAt = (index) =>
  ranks.length === 1 ? { rank: ranks[0], thread: index } : { rank: index, thread: null };

/**
 * @param {Matrix} matrix
 * @param {[row: string, column: string]} roles
 * @returns {Cells}
 */
function cellsOf({ name, unit, ranks: size, block, cells }, roles) {
  const labels = Array.from({ length: Math.ceil(size / block) }, (_, index) =>
    String(index * block),
  );
  const values = labels.map(() => new Float64Array(labels.length));
  for (const [row, column, value] of cells) values[row][column] = value;
  const selected = ranks.length === 1 ? state.thread : state.rank;
  const isSelected = (/** @type {number} */ index) =>
    selected !== null && index === Math.floor(selected / block);
  const who = (/** @type {number} */ index) =>
    block === 1
      ? placeName(placeAt(index))
      : `${index * block}–${Math.min(size, (index + 1) * block) - 1}`;
  return {
    rows: { title: roles[0], labels, isSelected },
    columns: { title: roles[1], labels, isSelected },
    values,
    ramp: "amount",
    isSquare: true,
    format: (value) => amount(value, unit),
    describe: (row, column) => ({
      title: `${name}: ${amount(values[row][column], unit)}`,
      rows: [
        [roles[0], who(row)],
        [roles[1], who(column)],
      ],
    }),
    choose: (row) => select(placeAt(row * block)),
  };
}

/**
 * @param {string} title
 * @param {Matrix[]} matrices
 * @param {[row: string, column: string]} roles
 * @param {string} verb Joins a row's rank with a column's.
 * @param {string} itself Stands for the column's where that is the same.
 * @returns {View}
 */
function matrixCard(title, matrices, roles, verb, itself) {
  const chosen = choice(
    title,
    matrices.map(({ name }) => name),
    update,
  );
  const map = grid(`${title}, rank by rank`, () => cellsOf(matrices[chosen.index], roles));
  const largest = el("div", { class: "note" });
  function update() {
    const { unit, largest: cells } = matrices[chosen.index];
    map.update();
    fill(
      largest,
      pairs(
        cells.map(([row, column, value]) => [
          el(
            "span",
            {},
            placeLink(placeAt(row)),
            ` ${verb} `,
            row === column && ranks.length > 1 ? itself : placeLink(placeAt(column)),
          ),
          amount(value, unit),
        ]),
      ),
    );
  }
  const { block } = matrices[0];
  const summed =
    block > 1 && note(`A cell sums ${block} by ${block} ranks; the list names single ranks.`);
  return { element: card(title, "", [chosen.element], map.element, summed, largest), update };
}

/** @returns {View} */
function waitTable() {
  const name = (/** @type {number | null} */ region) =>
    region === null ? null : data.regions[region].name;
  /** @type {(title: string, field: "caller" | "causeRegion") => Column<Wait>} */
  const regionColumn = (title, field) => ({
    title,
    isText: true,
    key: (wait) => name(wait[field]) ?? "",
    show: ({ [field]: region }) =>
      region === null ? NONE : el("div", { class: "short" }, regionLink(region)),
  });
  /** @type {(title: string, field: "waiter" | "cause") => Column<Wait>} */
  const placeColumn = (title, field) => ({
    title,
    isText: true,
    key: (wait) => wait[field]?.rank ?? null,
    show: ({ [field]: place }) => (place ? placeLink(place) : NONE),
  });
  const list = table({
    label: "Waits",
    batch: 20,
    columns: () => [
      {
        title: "Waiting in",
        key: ({ region }) => name(region) ?? "",
        show: ({ region }) => (region === null ? NONE : regionName(region)),
      },
      numberColumn("Time", (wait) => wait.seconds, seconds, "Summed over all threads"),
      { title: "Kind", isText: true, key: ({ kind }) => kind, show: ({ kind }) => kind },
      regionColumn("Called from", "caller"),
      placeColumn("Waited most", "waiter"),
      placeColumn("Most for", "cause"),
      regionColumn("Time lost in", "causeRegion"),
    ],
    rows: (order) => data.waits.toSorted(order),
    isSelected: (/** @type {Wait} */ { region, caller, causeRegion }) =>
      state.region !== null && [region, caller, causeRegion].includes(state.region),
    choose: ({ region }) => select({ region }),
  });
  return { element: card("Waits", "by call path", [], list.element), update: () => list.update() };
}

/** @returns {View} */
export function communication() {
  const matrices = [
    ...(data.messageMatrices.length > 0
      ? [matrixCard("Messages", data.messageMatrices, ["sender", "receiver"], "sent to", "itself")]
      : []),
    ...(data.waitMatrices.length > 0
      ? [
          matrixCard(
            "Waiting",
            data.waitMatrices,
            ["waiting", "waited for"],
            "waited for",
            "its own threads",
          ),
        ]
      : []),
  ];
  const waits = data.waits.length > 0 ? [waitTable()] : [];
  return {
    element: stack(
      matrices.length > 0 &&
        el("div", { class: "columns" }, ...matrices.map(({ element }) => element)),
      ...waits.map(({ element }) => element),
    ),
    update: () => [...matrices, ...waits].forEach((part) => part.update()),
  };
}
