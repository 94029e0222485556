// Unpacks the sections of the page: each is gzip in base 64.

/** @import { Data } from "page/schema.js" */

/** @param {string} line */
function unpack(line) {
  const text = atob(line);
  const packed = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) packed[index] = text.charCodeAt(index);
  const stream = new Response(packed).body?.pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).arrayBuffer();
}

/**
 * Each line of a section is packed by itself.
 * @param {string} name
 */
async function section(name) {
  const holder = document.getElementById(`section-${name}`);
  if (!holder) throw new Error(`the section ${name} is missing`);
  const lines = (holder.textContent ?? "").split(/\s+/).filter((line) => line !== "");
  holder.remove();
  const pieces = await Promise.all(lines.map(unpack));
  const whole = new Uint8Array(pieces.reduce((sum, piece) => sum + piece.byteLength, 0));
  let offset = 0;
  for (const piece of pieces) {
    whole.set(new Uint8Array(piece), offset);
    offset += piece.byteLength;
  }
  return whole.buffer;
}

const [json, ...binary] = await Promise.all([
  section("data").then((bytes) => new Response(bytes).json()),
  ...["spread", "lanes", "curves", "arrows"].map(section),
]);

/** @type {Data} */
export const data = json;

/** @type {Record<"spread" | "lanes" | "curves" | "arrows", ArrayBuffer>} */
export const sections = {
  spread: binary[0],
  lanes: binary[1],
  curves: binary[2],
  arrows: binary[3],
};

export const ranks = Object.keys(data.processes).map(Number);

/** Reads numbers from a section, one after the other. */
export class Cursor {
  /**
   * @param {ArrayBuffer} buffer
   * @param {number} offset
   */
  constructor(buffer, offset) {
    this.view = new DataView(buffer);
    this.offset = offset;
  }

  /** Unsigned LEB128. Shifts would cut it to 32 bits. */
  integer() {
    for (let value = 0, scale = 1; ; scale *= 128) {
      const byte = this.view.getUint8(this.offset++);
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  }

  float() {
    this.offset += 4;
    return this.view.getFloat32(this.offset - 4, true);
  }
}
