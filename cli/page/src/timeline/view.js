// The timeline: a row for each thread, messages between them, and counters below.

import { theme } from "page/colors.js";
import { count, seconds, several } from "page/format.js";
import { button, card, choice, el, kindLegend, onKeys, toggle } from "page/parts/dom.js";
import { Surface, clamp } from "page/parts/surface.js";
import { hideTip, showTip } from "page/parts/tooltip.js";
import { isSelected, select, state } from "page/state.js";
import { Arrows } from "page/timeline/arrows.js";
import { axis } from "page/timeline/axis.js";
import { drawCriticalPath, hasCriticalPath } from "page/timeline/critical.js";
import { curveTrack } from "page/timeline/curves.js";
import { detail } from "page/timeline/detail.js";
import { onDrag, onWheel } from "page/timeline/gestures.js";
import { DEEPEST, lanes } from "page/timeline/lanes.js";
import { probe } from "page/timeline/probe.js";
import { drawRows, fitted, heightOf, anchor, listed } from "page/timeline/rows.js";
import { strip } from "page/timeline/strip.js";
import { GUTTER, Viewport, toSeconds, trace } from "page/timeline/viewport.js";

/** @import { View } from "page/schema.js" */
/** @import { Drag } from "page/timeline/gestures.js" */
/** @import { Found } from "page/timeline/probe.js" */
/** @import { Anchor, Row } from "page/timeline/rows.js" */

/** Score-P's name for the heap in use, which always gets a track. */
const MEMORY = "Host Memory";
const TRACK = 72;
/** The height of all that surrounds the rows and the tracks. */
const SURROUNDINGS = 340;
/** Fewer lanes start out with their call stacks. */
const FEW = 5;
/** More lanes start out without arrows, which would be specks. */
const MANY = 256;

/** @param {Viewport} viewport */
function metricTracks(viewport) {
  const others = trace.quantities.filter(({ name }) => name !== MEMORY);
  const tracks = trace.quantities
    .filter(({ name }) => name === MEMORY)
    .map((quantity) => curveTrack(viewport, () => quantity, TRACK));
  const counter = choice(
    "Counter",
    others.map(({ name }) => name),
    () => viewport.changed(),
  );
  if (others.length > 0) tracks.push(curveTrack(viewport, () => others[counter.index], TRACK));
  return { tracks, menu: counter.element };
}

/** @returns {View} */
export function timeline() {
  const viewport = new Viewport(redraw);
  const surface = new Surface("Timeline", draw);
  const { tracks, menu } = metricTracks(viewport);
  const [whole, ticks, arrows, notice] = [
    strip(viewport),
    axis(viewport),
    new Arrows(),
    detail(viewport),
  ];
  const inner = el("div", {}, surface.canvas);
  const scroller = el("div", { class: "lanes", tabindex: -1 }, inner);
  const [spanText, arrowText] = [
    el("span", { "data-span": "" }),
    el("span", { class: "grow", style: "text-align: right" }),
  ];
  const layouts =
    lanes.length > 24 ? ["Fit", "Threads", "Call stacks"] : ["Threads", "Call stacks"];
  const layout = choice(
    "Rows",
    layouts,
    layOut,
    Number(lanes.length < FEW && trace.messages === 0),
  );
  const [arrowButton, pathButton] = [
    toggle("Messages", lanes.length <= MANY, redraw),
    toggle("Critical path", false, redraw),
  ];

  /** @type {Row[]} */
  let rows = [];
  /** @type {Drag | null} */
  let brush = null;
  /** @type {Found | null} */
  let clicked = null;
  let [cursor, shownPlace] = [0, ""];

  const room = () => Math.max(180, innerHeight - SURROUNDINGS - TRACK * tracks.length);
  const rowAt = (/** @type {number} */ y) =>
    rows.find(
      (row) => y + scroller.scrollTop >= row.y && y + scroller.scrollTop < row.y + row.height,
    );
  /** @type {(row: Row | undefined, x: number) => Found | null} */
  const find = (row, x) =>
    row && x >= GUTTER
      ? probe(row, viewport.time(x, surface), viewport.span / (surface.width - GUTTER), viewport)
      : null;

  function layOut() {
    rows = layout.index === 0 ? fitted(room()) : listed(layouts[layout.index] === "Call stacks");
    inner.style.height = `${heightOf(rows)}px`;
    scroller.style.height = `${Math.min(room(), heightOf(rows))}px`;
    cursor = Math.max(
      0,
      rows.findIndex((row) => row.lanes.some(({ head }) => isSelected(head))),
    );
    scrollToCursor();
    redraw();
  }

  function scrollToCursor() {
    const { y, height } = rows[cursor];
    scroller.scrollTop = clamp(scroller.scrollTop, y + height - room(), y);
  }

  function redraw() {
    for (const each of [surface, whole, ticks, ...tracks]) {
      // All must be as wide as the rows, which give way to a scroll bar.
      if (each !== surface)
        each.canvas.style.width = `calc(100% - ${scroller.offsetWidth - scroller.clientWidth}px)`;
      each.redraw();
    }
    spanText.textContent = `${viewport.describe(viewport.from)} to ${viewport.describe(viewport.to)} (${seconds(toSeconds(viewport.span))})`;
    notice.update(rows.some(({ level }) => level === DEEPEST - 1));
  }

  function draw() {
    surface.clear(Math.min(room(), heightOf(rows)));
    drawRows(surface, viewport, rows, scroller.scrollTop);
    arrowText.textContent = "";
    const laneY = anchor(rows, scroller.scrollTop);
    const belowNames = rows[0].height >= 18 ? 8 : 0;
    arrows.hide();
    if (trace.arrows > 0 && arrowButton.ariaPressed === "true") drawArrows(laneY);
    if (pathButton.ariaPressed === "true")
      drawCriticalPath(surface, viewport, (lane) => laneY(lane, -1) + belowNames);
    if (brush) {
      surface.pen.globalAlpha = 0.3;
      surface.box(theme.text, brush.from.x, 0, brush.to.x - brush.from.x, surface.height);
    } else if (surface.canvas.matches(":focus-visible")) {
      surface.outline(
        (GUTTER + surface.width) / 2 - 2,
        rows[cursor].y - scroller.scrollTop,
        4,
        rows[cursor].height,
      );
    }
  }

  /** @param {Anchor} laneY */
  function drawArrows(laneY) {
    const { drawn, inView } = arrows.draw(surface, viewport, laneY);
    const whose = state.rank === null ? "" : " of the selected rank";
    arrowText.textContent =
      drawn < inView
        ? `${count(drawn)} of ${count(inView)} arrows${whose}; zoom in for all`
        : `${several(drawn, "arrow")}${whose}`;
  }

  /**
   * @param {number} start
   * @param {number} end
   */
  function zoomTo(start, end) {
    viewport.show(start - (end - start) / 4, end + (end - start) / 4);
  }

  /**
   * Centres the selected region's next or previous call in the cursor's row.
   * @param {1 | -1} direction
   */
  function goToCall(direction) {
    if (state.region === null) return;
    const visits = rows[cursor].lanes[0].visitsOf(state.region);
    const middle = viewport.from + viewport.span / 2;
    const here = visits.firstAfter(middle);
    const next =
      viewport.span >= trace.length
        ? direction > 0
          ? 0
          : visits.length - 1
        : direction < 0
          ? here - 1
          : here + Number(visits.start[here] <= middle);
    if (next >= 0 && next < visits.length) zoomTo(visits.start[next], visits.end[next]);
  }

  const atCursor = () => find(rows[cursor], (GUTTER + surface.width) / 2);
  /** @type {(act: () => void) => () => void} */
  const withTip = (act) => () => {
    act();
    scrollToCursor();
    surface.redraw();
    showTip(
      atCursor()?.tip ?? null,
      surface.canvas,
      (GUTTER + surface.width) / 2,
      rows[cursor].y - scroller.scrollTop,
      true,
    );
  };
  const keys = {
    ArrowLeft: () => viewport.pan(-0.1),
    ArrowRight: () => viewport.pan(0.1),
    ArrowUp: () => (cursor = Math.max(0, cursor - 1)),
    ArrowDown: () => (cursor = Math.min(rows.length - 1, cursor + 1)),
    "+": () => viewport.zoom(0.5),
    "=": () => viewport.zoom(0.5),
    "-": () => viewport.zoom(2),
    0: () => viewport.show(0, trace.length),
    n: () => goToCall(1),
    p: () => goToCall(-1),
    Enter: () => select({ region: atCursor()?.region ?? null }),
  };
  onKeys(
    surface.takeKeys(),
    Object.fromEntries(Object.entries(keys).map(([key, act]) => [key, withTip(act)])),
  );

  surface.onHover(
    (x, y) =>
      (x >= GUTTER ? arrows.describe(x, y, viewport) : null) ?? find(rowAt(y), x)?.tip ?? null,
  );
  for (const each of [surface, ticks, ...tracks]) onWheel(each, viewport);
  surface.canvas.addEventListener("wheel", hideTip, { passive: true });
  scroller.addEventListener("scroll", () => surface.redraw());
  addEventListener("resize", layOut);
  onDrag(surface.canvas, {
    move(drag) {
      brush = drag.hasShift ? drag : null;
      if (brush) return surface.redraw();
      scroller.scrollTop += drag.before.y - drag.to.y;
      viewport.pan((drag.before.x - drag.to.x) / (surface.width - GUTTER));
    },
    end({ from, to, hasShift }) {
      brush = null;
      if (hasShift)
        viewport.show(
          viewport.time(Math.min(from.x, to.x), surface),
          viewport.time(Math.max(from.x, to.x), surface),
        );
    },
    // The first click of two opens the side panel, which moves the calls.
    click({ x, y }, clicks) {
      if (clicks > 1 && clicked) return zoomTo(clicked.start, clicked.end);
      const row = rowAt(y);
      clicked = find(row, x);
      if (!row) return select({ region: null });
      cursor = rows.indexOf(row);
      const { head } = row.lanes[0];
      if (x >= GUTTER) select({ region: clicked?.region ?? null });
      else select(isSelected(head) ? { rank: null } : { rank: head.rank, thread: head.thread });
    },
  });

  const zoomButtons = el(
    "span",
    { class: "choice" },
    button("−", keys["-"], { class: "", "aria-label": "Zoom out" }),
    button("+", keys["+"], { class: "", "aria-label": "Zoom in" }),
    button("Whole", keys[0], { class: "" }),
  );
  const controls = [
    menu,
    trace.arrows > 0 && arrowButton,
    hasCriticalPath && pathButton,
    layout.element,
    zoomButtons,
  ];
  const body = [
    whole.canvas,
    ticks.canvas,
    scroller,
    ...tracks.map(({ canvas }) => canvas),
    kindLegend(arrowText),
    notice.element,
  ];
  return {
    element: card("Timeline", spanText, controls, ...body),
    update() {
      const place = `${state.rank} ${state.thread}`;
      if (place === shownPlace) return redraw();
      shownPlace = place;
      layOut();
    },
  };
}
