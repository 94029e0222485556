// Decodes what each thread did. A lane is unpacked when it is first drawn.

import { Cursor, sections } from "page/data.js";
import { trace } from "page/timeline/viewport.js";

/** @import { LaneHead } from "page/schema.js" */

/** The share of a part that fills its slice. */
const WHOLE = 255;
/** A call stack shows this many levels. */
export const DEEPEST = 64;

/** Stretches of time, each filled by a region to some share. Starts ascend, and so do ends. */
export class Stretches {
  length = 0;

  /** @param {number} room */
  constructor(room) {
    this.start = new Float64Array(room);
    this.end = new Float64Array(room);
    this.region = new Uint32Array(room);
    this.share = new Float32Array(room);
  }

  /**
   * @param {number} start
   * @param {number} end
   * @param {number} region
   */
  push(start, end, region, share = 1) {
    this.start[this.length] = start;
    this.end[this.length] = end;
    this.region[this.length] = region;
    this.share[this.length++] = share;
  }

  /**
   * Calls `visit` with the index of each that lies in part between two times.
   * @param {number} from
   * @param {number} to
   * @param {(index: number) => void} visit
   */
  each(from, to, visit) {
    for (let index = this.firstAfter(from); index < this.length && this.start[index] < to; index++)
      visit(index);
  }

  /** @param {number} time */
  covers(time) {
    const index = this.firstAfter(time);
    return index < this.length && this.start[index] <= time;
  }

  /**
   * The index of the first that ends after `time`.
   * @param {number} time
   */
  firstAfter(time) {
    let [low, high] = [0, this.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.end[middle] > time) high = middle;
      else low = middle + 1;
    }
    return low;
  }
}

export class Lane {
  /** @type {{calls: Stretches, depths: Uint32Array, innermost: Stretches} | undefined} */
  #unpacked;
  /** @type {Stretches[] | undefined} */
  #levels;
  /** @type {{region: number, visits: Stretches} | undefined} */
  #found;

  /** @param {LaneHead} head */
  constructor(head) {
    this.head = head;
  }

  get isSummarised() {
    return this.head.sliceWidth > 0;
  }

  /** Calls come in the order in which they ended, which is that of `Stretches` within one depth. */
  #unpack() {
    if (this.#unpacked) return this.#unpacked;
    const cursor = new Cursor(sections.lanes, this.head.offset);
    const [calls, depths] = [new Stretches(this.head.calls), new Uint32Array(this.head.calls)];
    for (let end = 0; calls.length < depths.length;) {
      end += cursor.integer();
      calls.push(end - cursor.integer(), end, cursor.integer());
      depths[calls.length - 1] = cursor.integer();
    }
    const innermost = this.isSummarised ? readSlices(cursor, this.head) : flatten(calls, depths);
    return (this.#unpacked = { calls, depths, innermost });
  }

  /** The region that the thread was in: exactly, or slice by slice. */
  get innermost() {
    return this.#unpack().innermost;
  }

  /** The calls at each depth. */
  get levels() {
    if (this.#levels) return this.#levels;
    const { calls, depths } = this.#unpack();
    // A level of calls that all take no time would be an empty row.
    const deepest = depths.reduce(
      (most, depth, call) => (calls.end[call] > calls.start[call] ? Math.max(most, depth) : most),
      0,
    );
    const counts = new Uint32Array(DEEPEST);
    for (const depth of depths) if (depth < DEEPEST) counts[depth]++;
    const levels = Array.from(
      counts.subarray(0, Math.min(DEEPEST, deepest + 1)),
      (room) => new Stretches(room),
    );
    depths.forEach((depth, call) =>
      levels[depth]?.push(calls.start[call], calls.end[call], calls.region[call]),
    );
    return (this.#levels = levels);
  }

  /**
   * The calls of `region` that lie in no other call of it.
   * @param {number} region
   */
  visitsOf(region) {
    if (this.#found?.region === region) return this.#found.visits;
    const { calls } = this.#unpack();
    const visits = new Stretches(
      calls.region.reduce((sum, other) => sum + Number(other === region), 0),
    );
    calls.region.forEach((other, call) => {
      if (other !== region) return;
      while (visits.length > 0 && visits.start[visits.length - 1] >= calls.start[call])
        visits.length--;
      visits.push(calls.start[call], calls.end[call], region);
    });
    this.#found = { region, visits };
    return visits;
  }
}

/**
 * @param {Cursor} cursor
 * @param {LaneHead} head
 */
function readSlices(cursor, { parts, sliceWidth }) {
  const slices = new Stretches(parts);
  for (let start = 0; slices.length < parts;) {
    start += cursor.integer() * sliceWidth;
    slices.push(start, start + sliceWidth, cursor.integer(), cursor.integer() / WHOLE);
  }
  return slices;
}

/**
 * Cuts out of each call what it called. Read backwards, a call comes before those that it made.
 * @param {Stretches} calls
 * @param {Uint32Array} depths
 */
function flatten(calls, depths) {
  const flat = new Stretches(2 * calls.length);
  /** @type {number[]} */
  const open = [];
  let now = Infinity;
  const goBackTo = (/** @type {number} */ time) => {
    if (open.length > 0 && time < now) flat.push(time, now, calls.region[open[open.length - 1]]);
    now = time;
  };
  for (let call = calls.length - 1; call >= -1; call--) {
    while (open.length > (depths[call] ?? 0)) {
      goBackTo(calls.start[open[open.length - 1]]);
      open.pop();
    }
    if (call < 0) break;
    goBackTo(calls.end[call]);
    open.push(call);
  }
  for (const column of [flat.start, flat.end, flat.region])
    column.subarray(0, flat.length).reverse();
  return flat;
}

export const lanes = trace.lanes.map((head) => new Lane(head));
