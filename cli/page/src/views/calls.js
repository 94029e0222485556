// The flame graph, above the call tree as a table.

import { data } from "page/data.js";
import { placeName, several } from "page/format.js";
import { hasTimes, metricColumns, timeColumns } from "page/parts/costs.js";
import { button, card, el, note, regionName, stack } from "page/parts/dom.js";
import { table } from "page/parts/table.js";
import { ancestors, children, depths, pathName, roots } from "page/paths.js";
import { pathTimes } from "page/spread.js";
import { select, state } from "page/state.js";
import { flame } from "page/views/flame.js";

/** @import { View } from "page/schema.js" */

/** A path with this share of the time starts out open, down to this depth. */
const [HOT_SHARE, HOT_DEPTH] = [0.1, 12];
const DEEPEST_INDENT = 24;

/** @param {number} path */
function branch(path) {
  const indent = `padding-left: ${14 * Math.min(depths[path], DEEPEST_INDENT)}px`;
  return el(
    "span",
    { class: "branch", style: indent },
    el("span", { class: "twisty" }),
    regionName(data.paths[path].region, pathName(path)),
  );
}

/** @returns {View} */
function callTree() {
  const isOpen = data.paths.map(
    ({ costs }, path) =>
      depths[path] < HOT_DEPTH && (!hasTimes || costs.total >= HOT_SHARE * data.threadSeconds),
  );
  const scope = el("span", {});
  let times = pathTimes();
  /** @type {number | null} */
  let revealed = null;

  function columns() {
    const name = { title: "Call path", key: pathName, show: branch };
    const costs = (/** @type {number} */ path) => data.paths[path].costs;
    if (!times.isLocal) return [name, ...timeColumns(costs, "total"), ...metricColumns(costs, 1)];
    const local = (/** @type {number} */ path) => ({
      ...costs(path),
      total: times.total[path],
      self: times.self[path],
    });
    return [
      name,
      ...timeColumns(
        local,
        "total",
        roots.reduce((sum, root) => sum + times.total[root], 0),
      ).slice(0, 3),
    ];
  }

  const list = table({
    label: "Call tree",
    columns,
    rows(order) {
      const [rows, pending] = [/** @type {number[]} */ ([]), roots.toSorted(order).toReversed()];
      for (let path; (path = pending.pop()) !== undefined;) {
        rows.push(path);
        if (isOpen[path])
          for (const child of children[path].toSorted(order).toReversed()) pending.push(child);
      }
      return rows;
    },
    isSelected: (/** @type {number} */ path) => data.paths[path].region === state.region,
    choose(path) {
      revealed = data.paths[path].region;
      select({ region: revealed });
    },
    tree: {
      level: (path) => depths[path],
      isOpen: (path) => (children[path].length > 0 ? isOpen[path] : null),
      toggle: (path) => (isOpen[path] = !isOpen[path]),
    },
  });

  /** Opens the way to the selected region's longest path, once. */
  function reveal() {
    if (revealed === state.region) return undefined;
    revealed = state.region;
    const paths = data.paths.flatMap(({ region }, path) => (region === revealed ? [path] : []));
    const longest = paths.toSorted((a, b) => times.total[b] - times.total[a]).at(0);
    if (longest !== undefined) for (const above of ancestors(longest)) isOpen[above] = true;
    return longest;
  }

  const setAll = (/** @type {boolean} */ open) => () => {
    isOpen.fill(open);
    list.update();
  };
  const omitted =
    data.omitted.paths > 0 &&
    note(
      `${several(data.omitted.paths, "call path")} with less time are left out; their callers' totals include them.`,
    );
  return {
    element: card(
      "Call tree",
      scope,
      [button("Expand all", setAll(true)), button("Collapse all", setAll(false))],
      list.element,
      omitted,
    ),
    update() {
      times = pathTimes();
      scope.textContent = times.isLocal
        ? placeName({ rank: state.rank ?? 0, thread: state.thread })
        : "summed over all threads";
      list.update(reveal());
    },
  };
}

/** @returns {View} */
export function calls() {
  const parts = [flame(), callTree()];
  return {
    element: stack(...parts.map(({ element }) => element)),
    update: () => parts.forEach((part) => part.update()),
  };
}
