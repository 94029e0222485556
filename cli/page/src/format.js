// Numbers and places as people read them.

import { data, ranks } from "page/data.js";

/** @import { Place } from "page/schema.js" */

export const NONE = "–";

/** @param {number} value */
function threeDigits(value) {
  const size = Math.abs(value);
  return value.toFixed(size < 9.995 ? 2 : size < 99.95 ? 1 : 0);
}

/** @type {[size: number, name: string][]} */
const TIME_UNITS = [
  [1, "s"],
  [1e-3, "ms"],
  [1e-6, "µs"],
  [1e-9, "ns"],
];

/** @param {number} value */
function timeUnit(value) {
  return TIME_UNITS.find(([size]) => Math.abs(value) >= 0.9995 * size) ?? TIME_UNITS[3];
}

/** @param {number | null} value */
export function seconds(value) {
  if (value === null) return NONE;
  const [size, name] = timeUnit(value);
  return value === 0 ? "0" : `${threeDigits(value / size)} ${name}`;
}

/**
 * A moment, in the unit that suits `largest`, with the digits that tell apart moments a `step` apart.
 * @param {number} value
 * @param {number} step
 * @param {number} largest
 */
export function moment(value, step, largest = value) {
  const [size, name] = timeUnit(largest);
  const digits = Math.min(9, Math.max(0, Math.ceil(-Math.log10(step / size) - 1e-9)));
  return `${(value / size).toFixed(digits)} ${name}`;
}

/**
 * @param {number} value
 * @param {number} base
 * @param {string[]} units
 */
function scaled(value, base, units) {
  let power = 0;
  while (power < units.length - 1 && Math.abs(value) >= 999.5 * base ** power) power++;
  return `${power === 0 && Number.isInteger(value) ? value : threeDigits(value / base ** power)}${units[power]}`;
}

/** @param {number} value */
export function bytes(value) {
  return scaled(value, 1024, [" B", " KiB", " MiB", " GiB", " TiB", " PiB"]);
}

const grouped = new Intl.NumberFormat("en");

/** @param {number} value */
export function count(value) {
  if (Number.isInteger(value) && Math.abs(value) < 1e7) return grouped.format(value);
  return Math.abs(value) < 0.1
    ? value.toPrecision(3)
    : scaled(value, 1000, ["", " k", " M", " G", " T", " P"]);
}

/** @param {number} share */
export function percent(share) {
  return Number.isFinite(share) ? `${(100 * share).toFixed(1)}%` : NONE;
}

/**
 * @param {number | null} value
 * @param {string} unit
 */
export function amount(value, unit) {
  if (value === null) return NONE;
  if (unit === "%") return percent(value);
  if (/^bytes?$/i.test(unit)) return bytes(value);
  if (/^(s|sec|seconds)$/.test(unit)) return seconds(value);
  if (unit === "ns") return seconds(value / 1e9);
  return ["", "#", "occ"].includes(unit) ? count(value) : `${count(value)} ${unit}`;
}

/**
 * @param {string} text
 * @param {boolean} isEstimate
 */
export function estimated(text, isEstimate) {
  return isEstimate ? `~${text}` : text;
}

/**
 * @param {number} number
 * @param {string} one
 */
export function several(number, one, many = `${one}s`) {
  return `${count(number)} ${number === 1 ? one : many}`;
}

/** @param {Place} place */
export function placeName({ rank, thread }) {
  const process = (data.processes[rank] ?? `Rank ${rank}`).replace(/^MPI /, "");
  if (thread === null || data.threads === ranks.length) return process;
  return ranks.length === 1 ? `Thread ${thread}` : `${process} · thread ${thread}`;
}
