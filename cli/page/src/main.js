// The frame: the head, the tabs, and the keys that work everywhere.

import { setTheme, theme } from "page/colors.js";
import { data, ranks } from "page/data.js";
import { seconds, several } from "page/format.js";
import { help } from "page/help.js";
import { inspector } from "page/inspector.js";
import { button, el, fill, onKeys } from "page/parts/dom.js";
import { hideTip } from "page/parts/tooltip.js";
import { search } from "page/search.js";
import { units } from "page/spread.js";
import { select, state, watch } from "page/state.js";
import { timeline } from "page/timeline/view.js";
import { calls } from "page/views/calls.js";
import { communication } from "page/views/communication.js";
import { counters } from "page/views/counters.js";
import { files } from "page/views/files.js";
import { heat } from "page/views/heat.js";
import { overview } from "page/views/overview.js";

/** @import { View } from "page/schema.js" */

/** Those for which there is data. Each is built when it is first shown. */
const views = [
  { id: "overview", title: "Overview", build: overview, hasData: true },
  { id: "timeline", title: "Timeline", build: timeline, hasData: data.timeline !== null },
  { id: "calls", title: "Call tree", build: calls, hasData: data.paths.length > 0 },
  {
    id: "heat",
    title: "Heat map",
    build: heat,
    hasData: units.length > 0 && data.spread.regions.some((it) => !data.regions[it].isStartup),
  },
  {
    id: "communication",
    title: "Messages and waits",
    build: communication,
    hasData: data.messageMatrices.length + data.waits.length > 0,
  },
  {
    id: "counters",
    title: "Counters",
    build: counters,
    hasData: data.metrics.length + (data.timeline?.quantities.length ?? 0) > 0,
  },
  { id: "files", title: "Files", build: files, hasData: data.files.length > 0 },
].filter(({ hasData }) => hasData);
/** @type {View[]} */
const built = [];

const current = () =>
  Math.max(
    0,
    views.findIndex(({ id }) => id === state.view),
  );
const tabs = views.map(({ id, title }) =>
  button(title, () => select({ view: id }), { class: "", role: "tab", id: `tab-${id}` }),
);
const tabList = el("div", { role: "tablist" }, ...tabs);
const panel = el("div", { role: "tabpanel" });
const [side, finder, keys] = [inspector(), search(), help()];
const themeButton = button("", () => changeTheme(!theme.isDark));

function update() {
  const index = current();
  tabs.forEach((tab, other) =>
    Object.assign(tab, {
      ariaSelected: String(other === index),
      tabIndex: other === index ? 0 : -1,
    }),
  );
  const view = (built[index] ??= views[index].build());
  if (!view.element.isConnected) {
    hideTip();
    fill(panel, view.element);
    panel.setAttribute("aria-labelledby", tabs[index].id);
  }
  side.update();
  view.update();
}

/** @param {boolean} isDark */
function changeTheme(isDark) {
  setTheme(isDark);
  themeButton.textContent = isDark ? "Light" : "Dark";
  update();
}

/** @param {number} index */
function goTo(index) {
  const wrapped = (index + views.length) % views.length;
  select({ view: views[wrapped].id });
  tabs[wrapped].focus();
}

function masthead() {
  const hosts = data.hosts.length > 2 ? several(data.hosts.length, "host") : data.hosts.join(", ");
  const size = [several(ranks.length, "process", "processes"), several(data.threads, "thread")];
  const facts = [...size, data.seconds !== null && seconds(data.seconds), hosts, data.creator]
    .filter(Boolean)
    .join(" · ");
  return el(
    "div",
    { class: "masthead" },
    el("img", {
      src: document.querySelector("link[rel=icon]")?.getAttribute("href") ?? "",
      alt: "partitur",
    }),
    el("h1", { title: data.experiment }, data.title),
    el("span", { class: "facts muted grow" }, facts),
    data.warnings.length > 0 &&
      button(`⚠ ${several(data.warnings.length, "warning")}`, () => goTo(0), {
        style: "background: var(--caution)",
      }),
    finder.element,
    themeButton,
    button("?", () => keys.showModal(), { "aria-label": "Keys" }),
  );
}

onKeys(tabList, { ArrowLeft: () => goTo(current() - 1), ArrowRight: () => goTo(current() + 1) });
onKeys(document.body, {
  ...Object.fromEntries(views.map((_, index) => [index + 1, () => goTo(index)])),
  "/": finder.focus,
  "?": () => keys.showModal(),
  t: () => changeTheme(!theme.isDark),
  Escape: () => select({ region: null, rank: null }),
});

document.title = `${data.title} – partitur`;
document.body.prepend(
  el("header", {}, masthead(), tabList),
  el("div", { class: "workspace" }, el("main", {}, panel), side.element),
  keys,
);
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
prefersDark.addEventListener("change", () => changeTheme(prefersDark.matches));
watch(update);
changeTheme(prefersDark.matches);
document.getElementById("status")?.remove();
