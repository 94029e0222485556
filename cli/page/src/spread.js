// The times of regions and call paths on each rank or thread.

import { data, ranks, sections } from "page/data.js";
import { isSelected, state } from "page/state.js";

/** @import { Place } from "page/schema.js" */

const { places, regions, hasPaths } = data.spread;
const values = new Float32Array(sections.spread);
const rowOfRegion = new Map(regions.map((region, index) => [region, 2 * index]));
const columnOfRank = new Map(ranks.map((rank, column) => [rank, column]));

/** @param {number} index */
const row = (index) => values.subarray(index * places.length, (index + 1) * places.length);

/** @typedef {"rank" | "thread"} Unit */

/** What times can be compared over, the more telling first. */
export const units = /** @type {Unit[]} */ ([
  ...(ranks.length > 1 ? ["rank"] : []),
  ...(places.length > ranks.length ? ["thread"] : []),
]);

/**
 * @param {Unit} unit
 * @returns {Place[]}
 */
export function placesBy(unit) {
  return unit === "thread" ? places : ranks.map((rank) => ({ rank, thread: null }));
}

/**
 * One time for each of `placesBy(unit)`, if the page has them. A rank has its slowest thread's.
 * @param {number} region
 * @param {"self" | "total"} part
 * @param {Unit} unit
 */
export function regionTimes(region, part, unit) {
  const first = rowOfRegion.get(region);
  if (first === undefined) return null;
  const times = row(first + Number(part === "total"));
  if (unit === "thread") return times;
  const longest = new Float32Array(ranks.length);
  places.forEach(({ rank }, place) => {
    const column = columnOfRank.get(rank) ?? 0;
    longest[column] = Math.max(longest[column], times[place]);
  });
  return longest;
}

/** The times of all call paths: in the selected place if the page has them, else everywhere. */
export function pathTimes() {
  if (state.rank === null || !hasPaths) {
    return {
      isLocal: false,
      total: data.paths.map(({ costs }) => costs.total),
      self: data.paths.map(({ costs }) => costs.self),
    };
  }
  const columns = places.flatMap((place, column) => (isSelected(place) ? [column] : []));
  const total = data.paths.map((_, path) => {
    const times = row(2 * regions.length + path);
    return columns.reduce((sum, column) => sum + times[column], 0);
  });
  const self = [...total];
  data.paths.forEach(({ parent }, path) => {
    if (parent !== null) self[parent] -= total[path];
  });
  // The rows have seven digits, so a smaller rest is rounding.
  return {
    isLocal: true,
    total,
    self: self.map((time, path) => (time > 1e-6 * total[path] ? time : 0)),
  };
}
