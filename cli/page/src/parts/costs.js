// The columns that tables of regions and of call paths share.

import { data } from "page/data.js";
import { NONE, amount, count, estimated, percent, seconds } from "page/format.js";
import { regionName, withBar } from "page/parts/dom.js";
import { table } from "page/parts/table.js";
import { select, state } from "page/state.js";

/** @import { Column } from "page/parts/table.js" */
/** @import { Costs } from "page/schema.js" */

export const hasTimes = data.seconds !== null;

/**
 * @template Row
 * @param {string} title
 * @param {(row: Row) => number | null} key
 * @param {(value: number, row: Row) => string | Node} format
 * @param {string} [about]
 * @returns {Column<Row>}
 */
export function numberColumn(title, key, format, about) {
  const show = (/** @type {Row} */ row) => {
    const value = key(row);
    return value === null ? NONE : format(value, row);
  };
  return { title, about, key, show };
}

/**
 * Times, visits and balance; the share is that of the time that comes `first`.
 * @param {(row: number) => Costs} costs
 * @param {"self" | "total"} first
 * @returns {Column<number>[]}
 */
export function timeColumns(costs, first, whole = data.threadSeconds) {
  /** @type {(part: "self" | "total", title: string, about: string) => Column<number>} */
  const time = (part, title, about) =>
    numberColumn(
      title,
      (row) => costs(row)[part],
      (value, row) => estimated(seconds(value), costs(row)[`${part}IsEstimate`]),
      about,
    );
  const self = time(
    "self",
    "Self",
    "Time in it but in nothing that it called, summed over threads",
  );
  const total = time("total", "Total", "Time in it and all that it called, summed over threads");
  const share = numberColumn(
    "Share",
    (/** @type {number} */ row) => costs(row)[first] / whole,
    (part) => withBar(percent(part), part),
  );
  /** @type {Column<number>[]} */
  const visits = [numberColumn("Calls", (row) => costs(row).visits || null, count)];
  if (!hasTimes) return visits;
  visits.push(
    numberColumn(
      "Per call",
      (row) => costs(row).mean,
      (mean, row) => estimated(seconds(mean), costs(row).totalIsEstimate),
    ),
  );
  if (data.paths.some((path) => path.costs.imbalance !== null)) {
    visits.push(
      numberColumn(
        "Max/mean",
        (row) => costs(row).imbalance,
        (ratio) => ratio.toFixed(2),
        "The slowest rank's total over the mean of all ranks",
      ),
      numberColumn("Slowest rank", (row) => costs(row).slowestRank, String),
    );
  }
  return first === "self" ? [self, share, total, ...visits] : [total, share, self, ...visits];
}

/**
 * @param {(row: number) => Costs} costs
 * @param {number} part 0 for self, 1 for total.
 * @returns {Column<number>[]}
 */
export function metricColumns(costs, part) {
  return data.metrics.map(({ name, unit, isEstimate }, metric) =>
    numberColumn(
      name,
      (row) => costs(row).metrics[metric][part],
      (value) => estimated(amount(value, unit), isEstimate),
    ),
  );
}

/** The regions that have costs. */
export const measured = data.regions.flatMap(({ costs }, region) => (costs ? [region] : []));

/** @param {number} region One of `measured`. */
export function regionCosts(region) {
  return /** @type {Costs} */ (data.regions[region].costs);
}

/**
 * @param {string} label
 * @param {() => Column<number>[]} columns Those after the name.
 * @param {number} [batch]
 */
export function regionTable(label, columns, batch) {
  const list = table({
    label,
    batch,
    columns: () => [
      {
        title: "Region",
        key: (region) => data.regions[region].name,
        show: (region) => regionName(region),
      },
      ...columns(),
    ],
    rows: (order) => measured.toSorted(order),
    isSelected: (/** @type {number} */ region) => region === state.region,
    choose: (region) => select({ region }),
  });
  return { element: list.element, update: () => list.update(state.region ?? undefined) };
}
