// The heat map of regions by ranks or threads.

import { data, ranks } from "page/data.js";
import { placeName, seconds } from "page/format.js";
import { regionCosts } from "page/parts/costs.js";
import { card, choice, note } from "page/parts/dom.js";
import { grid } from "page/parts/grid.js";
import { placesBy, regionTimes, units } from "page/spread.js";
import { isSelected, select, state } from "page/state.js";

/** @import { Cells } from "page/parts/grid.js" */
/** @import { View } from "page/schema.js" */

const MOST_ROWS = 40;

/** @param {number} value */
const signed = (value) => (value > 0 ? "+" : "") + seconds(value);

/** @returns {View} */
export function heat() {
  const part = choice("Time", ["Self", "Total"], update);
  const scale = choice("Colour", ["Time", "Difference from mean"], update);
  const by = choice(
    "Columns",
    units.map((unit) => (unit === "rank" ? "Ranks" : "Threads")),
    update,
  );
  const remark = note();

  /** @returns {Cells} */
  function cells() {
    const time = part.index === 0 ? "self" : "total";
    const [unit, isRelative] = [units[by.index], scale.index === 1];
    const places = placesBy(unit);
    const regions = data.spread.regions
      // It would take the whole scale of colours in a short run.
      .filter((region) => !data.regions[region].isStartup || region === state.region)
      .toSorted((a, b) => regionCosts(b)[time] - regionCosts(a)[time])
      .filter((region, index) => index < MOST_ROWS || region === state.region);
    const times = regions.map(
      (region) => regionTimes(region, time, unit) ?? new Float32Array(places.length),
    );
    const means = times.map((row) => row.reduce((sum, value) => sum + value, 0) / row.length);
    const isHybrid = ranks.length > 1 && data.threads > ranks.length;
    remark.textContent = [
      data.spread.regions.length > MOST_ROWS && `The ${MOST_ROWS} regions that took longest.`,
      data.startup > 0 && "MPI's start-up and end are left out.",
      unit === "rank" && isHybrid && "A rank has the time of its slowest thread.",
      places.length > 500 && "Where columns share a pixel, it shows the most extreme.",
    ]
      .filter(Boolean)
      .join(" ");
    return {
      rows: {
        title: "",
        labels: regions.map((region) => data.regions[region].name),
        isSelected: (row) => regions[row] === state.region,
      },
      columns: {
        title: unit === "rank" ? "rank" : isHybrid ? "rank.thread" : "thread",
        labels: places.map(({ rank, thread }) =>
          isHybrid && thread !== null ? `${rank}.${thread}` : String(thread ?? rank),
        ),
        isSelected: (column) => isSelected(places[column]),
      },
      values: isRelative
        ? times.map((row, index) => row.map((value) => value - means[index]))
        : times,
      ramp: isRelative ? "difference" : "amount",
      isSquare: false,
      format: isRelative ? signed : seconds,
      describe: (row, column) => ({
        title: data.regions[regions[row]].name,
        rows: [
          [placeName(places[column]), seconds(times[row][column])],
          ["Mean", seconds(means[row])],
          ["Difference", signed(times[row][column] - means[row])],
        ],
      }),
      choose: (row, column) =>
        select({ region: regions[row], ...(column === null ? {} : places[column]) }),
    };
  }

  const map = grid("Heat map", cells);
  function update() {
    map.update();
  }
  return {
    element: card(
      "Heat map",
      "time in each region",
      [by.element, part.element, scale.element],
      map.element,
      remark,
    ),
    update,
  };
}
