// The shape of the call tree.

import { data } from "page/data.js";

/** @type {number[]} */
export const roots = [];
/** @type {number[][]} */
export const children = data.paths.map(() => []);
export const depths = new Uint32Array(data.paths.length);

data.paths.forEach(({ parent }, path) => {
  (parent === null ? roots : children[parent]).push(path);
  depths[path] = parent === null ? 0 : depths[parent] + 1;
});

/** @param {number} path */
export function pathName(path) {
  const { region, parameters } = data.paths[path];
  return data.regions[region].name + (parameters && ` (${parameters})`);
}

/**
 * From its parent to its root.
 * @param {number} path
 */
export function* ancestors(path) {
  for (let above = data.paths[path].parent; above !== null; above = data.paths[above].parent)
    yield above;
}

/**
 * The regions that call `region` or that it calls, each with the time of those calls, longest
 * first. Calls inside a call that is counted already are not counted again.
 * @param {number} region
 * @param {"callers" | "callees"} side
 */
export function neighbours(region, side) {
  /** @type {Map<number, {time: number, last: number}>} */
  const found = new Map();
  data.paths.forEach(({ parent, region: callee, costs }, path) => {
    if (parent === null) return;
    const caller = data.paths[parent].region;
    const [own, other] = side === "callers" ? [callee, caller] : [caller, callee];
    const known = found.get(other) ?? { time: 0, last: -1 };
    if (own !== region || path <= known.last) return;
    let last = path;
    while (depths[last + 1] > depths[path]) last++;
    found.set(other, { time: known.time + costs.total, last });
  });
  return [...found]
    .map(([other, { time }]) => ({ region: other, time }))
    .toSorted((a, b) => b.time - a.time);
}
