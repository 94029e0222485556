// Counters and other metrics: by region, and over time.

import { data } from "page/data.js";
import { metricColumns, regionCosts, regionTable } from "page/parts/costs.js";
import { card, choice, note, stack } from "page/parts/dom.js";
import { axis } from "page/timeline/axis.js";
import { CURVE_LEGEND, curveTrack } from "page/timeline/curves.js";
import { Viewport } from "page/timeline/viewport.js";

/** @import { View } from "page/schema.js" */

/** @returns {View} */
export function counters() {
  const viewport = new Viewport();
  const quantities = data.timeline?.quantities ?? [];
  const tracks =
    quantities.length > 0
      ? [axis(viewport), ...quantities.map((quantity) => curveTrack(viewport, () => quantity, 96))]
      : [];
  const part = choice("Values", ["Self", "Total"], () => regions.update());
  const regions = regionTable(
    "Counters by region",
    () => metricColumns(regionCosts, part.index),
    15,
  );
  const hasEstimates = data.metrics.some(({ isEstimate }) => isEstimate);
  return {
    element: stack(
      data.metrics.length > 0 &&
        card(
          "By region",
          "over all threads",
          [part.element],
          regions.element,
          hasEstimates && note("~ marks a counter that ran part of the time and was scaled up."),
        ),
      tracks.length > 0 &&
        card("Over time", "", [], ...tracks.map(({ canvas }) => canvas), note(CURVE_LEGEND)),
    ),
    update() {
      regions.update();
      for (const track of tracks) track.redraw();
    },
  };
}
