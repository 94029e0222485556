// Unpacks the sections of the page: each is gzip in base 64.

/** @import { Data } from "page/schema.js" */

/** @param {string} name */
function section(name) {
  const holder = document.getElementById(`section-${name}`);
  const text = atob(holder?.textContent ?? "");
  holder?.remove();
  const packed = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) packed[index] = text.charCodeAt(index);
  return new Response(new Response(packed).body?.pipeThrough(new DecompressionStream("gzip")));
}

const [json, ...binary] = await Promise.all([
  section("data").json(),
  ...["spread", "lanes", "curves", "arrows"].map((name) => section(name).arrayBuffer()),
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
