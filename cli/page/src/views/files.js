// What was read and written, file by file.

import { data } from "page/data.js";
import { bytes, count, seconds, several } from "page/format.js";
import { numberColumn } from "page/parts/costs.js";
import { card, el, note, withBar } from "page/parts/dom.js";
import { table } from "page/parts/table.js";

/** @import { File, View } from "page/schema.js" */

/** @param {File} file */
function histogram({ read, write }) {
  const sizes = read.sizes.map((requests, index) => requests + write.sizes[index]);
  const most = Math.max(1, ...sizes);
  const text = sizes
    .flatMap((requests, index) =>
      requests > 0 ? [`up to ${bytes(data.sizeClasses[index])}: ${count(requests)}`] : [],
    )
    .join("\n");
  const bars = sizes.map((requests) =>
    el("span", {
      style: requests > 0 ? `height: ${20 + (80 * requests) / most}%` : "opacity: 0.35",
    }),
  );
  return el("span", { class: "histogram", role: "img", title: text, "aria-label": text }, ...bars);
}

/** @param {File} file */
const requests = ({ read, write }) => read.calls + write.calls;
/** @param {File} file */
const meanSize = (file) =>
  requests(file) > 0 ? Math.round((file.read.bytes + file.write.bytes) / requests(file)) : null;
/** @param {number} rate */
const perSecond = (rate) => `${bytes(rate)}/s`;

/** @returns {View} */
export function files() {
  const longest = data.files[0].seconds;
  const hasLayers = data.files.some((file) => file.interface !== data.files[0].interface);
  const name = (/** @type {File} */ file) => file.path + (hasLayers ? ` (${file.interface})` : "");
  const list = table({
    label: "Files",
    columns: () => [
      {
        title: "File",
        key: name,
        show: (file) =>
          el("span", { class: "text path", title: name(file) }, el("bdi", {}, name(file))),
      },
      numberColumn(
        "Time",
        (/** @type {File} */ file) => file.seconds,
        (time) => withBar(seconds(time), time / longest),
      ),
      numberColumn("Read", ({ read }) => (read.calls > 0 ? read.bytes : null), bytes),
      numberColumn(
        "Read rate",
        ({ read }) => read.bandwidth,
        perSecond,
        "Bytes per second inside the calls",
      ),
      numberColumn("Written", ({ write }) => (write.calls > 0 ? write.bytes : null), bytes),
      numberColumn(
        "Write rate",
        ({ write }) => write.bandwidth,
        perSecond,
        "Bytes per second inside the calls",
      ),
      numberColumn("Processes", ({ processes }) => processes, count),
      numberColumn("Requests", requests, count),
      numberColumn("Mean size", meanSize, bytes),
      {
        title: "Sizes",
        about: "Requests by size, doubling from left to right",
        key: meanSize,
        show: histogram,
      },
    ],
    rows: (order) => data.files.toSorted(order),
  });
  const omitted =
    data.omitted.files > 0 &&
    note(`${several(data.omitted.files, "file")} with less time are left out.`);
  const layers = hasLayers && note("What MPI-IO moves appears again in the POSIX row of its file.");
  return {
    element: card("Files", "summed over all threads", [], list.element, omitted, layers),
    update: () => list.update(),
  };
}
