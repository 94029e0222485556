// The one selection that all views show. It is kept in the address, so a link restores it.

import { data } from "page/data.js";

/** @import { Place } from "page/schema.js" */

/**
 * @typedef {object} State
 * @property {string} view
 * @property {number | null} region
 * @property {number | null} rank
 * @property {number | null} thread Of `rank`; null for all of them.
 */

/** @returns {State} */
function fromAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const index = (/** @type {string} */ key) =>
    /^\d+$/.test(fields.get(key) ?? "") ? Number(fields.get(key)) : null;
  const [region, rank] = [index("region"), index("rank")];
  const hasRank = rank !== null && rank in data.processes;
  return {
    view: fields.get("view") ?? "overview",
    region: region !== null && region < data.regions.length ? region : null,
    rank: hasRank ? rank : null,
    thread: hasRank ? index("thread") : null,
  };
}

export const state = fromAddress();

/** @type {(() => void)[]} */
const watchers = [];

/** @param {() => void} watcher */
export function watch(watcher) {
  watchers.push(watcher);
}

/** @param {Partial<State>} change */
export function select(change) {
  Object.assign(state, "rank" in change ? { thread: null } : {}, change);
  const fields = Object.entries(state).filter(([, value]) => value !== null);
  history.replaceState(
    null,
    "",
    `#${fields.map(([key, value]) => `${key}=${encodeURIComponent(String(value))}`).join("&")}`,
  );
  for (const watcher of watchers) watcher();
}

/**
 * Whether `place` is the selected one, a part of it, or contains it.
 * @param {Place} place
 */
export function isSelected({ rank, thread }) {
  return (
    rank === state.rank && (state.thread === null || thread === null || thread === state.thread)
  );
}

addEventListener("hashchange", () => select(fromAddress()));
