// Four ranks of tests/programs/viewed.c, in which rank 2 is late in each of three steps.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { after, test } from "node:test";
import {
  drawn,
  find,
  goTo,
  launch,
  picture,
  press,
  rows,
  selected,
  tabs,
  tip,
  tour,
  withPage,
} from "./browser.js";

const browser = await launch();
after(() => browser.close());
const check = (name, body, options) =>
  test(name, () => withPage(browser, options?.file ?? "experiment.html", body, options));
const chart = (page, name) => page.getByRole("application", { name });
const click = async (page, name) => {
  await page.getByRole("button", { name, exact: true }).dispatchEvent("click");
  await drawn(page);
};
const report = JSON.parse(execFileSync("partitur", ["report", "--format", "json"]));
const ALL_TABS = [
  "Overview",
  "Timeline",
  "Call tree",
  "Heat map",
  "Messages and waits",
  "Counters",
  "Files",
];

check("the overview has the findings and figures of the report", async (page) => {
  const findings = await page.locator(".findings li p").allTextContents();
  assert.ok(findings.length > 0);
  assert.equal(findings.length, report.findings.length);
  report.findings.forEach(({ message }, index) =>
    assert.ok(findings[index].replaceAll("\u00a0", " ").startsWith(message.replaceAll("`", ""))),
  );
  const shown = (await rows(page, "Regions")).map((row) => [row.Region, row.Calls, row.Share]);
  const expected = report.regions.map((it) => [
    it.region,
    it.visits.toLocaleString("en"),
    `${(100 * it.share).toFixed(1)}%`,
  ]);
  assert.deepEqual(shown, expected.slice(0, 15));
});

check("names full of markup stay text in every view", async (page) => {
  assert.deepEqual(await tabs(page), ALL_TABS);
  const names = report.regions
    .map(({ region }) => region)
    .filter((name) => name.includes("window.ran"));
  assert.equal(names.length, 2);
  for (const name of names) {
    await find(page, name);
    assert.deepEqual(await selected(page), [name]);
    await tour(page);
  }
  const file = (await rows(page, "Files")).find((row) => row.File.endsWith("/<b>state&.dat"));
  assert.equal(file.Written, "1.00 MiB");
  assert.deepEqual(
    await page.evaluate(() => [window.ran, document.querySelectorAll("img, b").length]),
    [undefined, 1],
  );
});

check("one selection shows everywhere, and is kept in the address", async (page) => {
  for (const [tab, name] of [
    ["Timeline", "Timeline"],
    ["Call tree", "Flame graph"],
    ["Heat map", "Heat map"],
  ]) {
    await goTo(page, tab);
    await find(page, "MPI_Barrier");
    const other = await picture(chart(page, name));
    await find(page, "solve");
    assert.notEqual(await picture(chart(page, name)), other, tab);
  }
  await page.reload();
  await goTo(page, "Call tree");
  assert.deepEqual(await page.locator('tr[aria-selected="true"] .name').allTextContents(), [
    "solve",
  ]);
  assert.match(
    await page.innerText("aside"),
    /Calls\s+12\n[^]*Most: Rank \d[^]*Called from\s+step/i,
  );
  const slowest = report.regions.find(({ region }) => region === "solve").slowest_rank;
  assert.ok((await page.innerText("aside")).includes(`Most: Rank ${slowest}`));
  await press(page, "Escape");
  assert.deepEqual(await selected(page), []);
});

check("the call tree sorts, folds and narrows to a rank, by keyboard", async (page) => {
  await press(page, "3");
  const names = async () => (await rows(page, "Call tree")).map((row) => row["Call path"]);
  await click(page, "Expand all");
  await click(page, "Call path");
  const sorted = await names();
  assert.deepEqual(
    sorted.slice(sorted.indexOf("step")).filter((name) => /^(MPI_|solve)/.test(name)),
    ["MPI_Barrier", "MPI_Sendrecv", "solve"],
  );
  await page.locator("tbody tr").first().focus();
  await press(page, "ArrowLeft");
  assert.deepEqual(await names(), ["viewed"]);
  await press(page, "ArrowRight", "ArrowDown", "Enter");
  assert.deepEqual(await selected(page), [sorted[1]]);

  const saveTime = async (rank) => {
    await page.evaluate((hash) => (location.hash = hash), `#view=calls&rank=${rank}`);
    await drawn(page);
    return (await rows(page, "Call tree")).find((row) => row["Call path"] === "save").Total;
  };
  assert.match(await saveTime(0), /\d m?s/);
  assert.equal(await saveTime(1), "0");
});

check("the flame graph is walked and zoomed", async (page) => {
  await press(page, "3");
  const flame = chart(page, "Flame graph");
  await flame.focus();
  await press(page, "ArrowDown", "Enter");
  const [name] = await selected(page);
  assert.equal(name, (await rows(page, "Call tree"))[1]["Call path"]);
  const whole = await picture(flame);
  await press(page, "+");
  assert.notEqual(await picture(flame), whole);
  await press(page, "0");
  assert.equal(await picture(flame), whole);
});

check("the heat map and the matrices name the ranks", async (page) => {
  await goTo(page, "Heat map");
  await chart(page, "Heat map").focus();
  await press(page, "ArrowRight", "ArrowRight", "ArrowDown", "Enter");
  const working = report.regions.filter(({ activity }) => activity !== "mpi_startup");
  assert.deepEqual(await selected(page), [working[1].region, "Rank 2"]);

  await goTo(page, "Messages and waits");
  await chart(page, "Messages, rank by rank").focus();
  await press(page, "ArrowDown", "ArrowRight", "ArrowRight");
  assert.match(await tip(page), /6.00 KiB\s+sender\s+Rank 1\s+receiver\s+Rank 2/);
  const wait = (await rows(page, "Waits")).find(
    (row) => row["Waiting in"] === "MPI_Sendrecv" && row.Kind === "late sender",
  );
  assert.equal(wait["Called from"], "step");
  assert.match(wait["Most for"], /^Rank \d · thread 0$/);
});

check("the timeline zooms, finds calls and draws messages", async (page) => {
  await goTo(page, "Timeline");
  const [timeline, span] = [chart(page, "Timeline"), page.locator("[data-span]")];
  assert.match(await page.innerText("main"), /12 arrows[^]*Full detail/);
  assert.equal(await page.getByRole("img", { name: "Host Memory over time" }).count(), 1);
  for (const overlay of ["Critical path", "Messages"]) {
    const before = await picture(timeline);
    await click(page, overlay);
    assert.notEqual(await picture(timeline), before, overlay);
  }

  const whole = await span.innerText();
  await timeline.hover();
  await page.mouse.wheel(0, -300);
  await page.waitForFunction(
    (text) => document.querySelector("[data-span]").textContent !== text,
    whole,
  );
  await find(page, "solve");
  await timeline.focus();
  await press(page, "0");
  assert.equal(await span.innerText(), whole);
  await press(page, "ArrowDown", "ArrowDown", "ArrowDown", "ArrowDown", "n");
  const [, length, unit] = (await tip(page)).match(
    /^solve\s+On\s+Rank 2 · thread 0[^]*Lasts\s+(\S+) (m?s)\s+Called from\s+step/,
  );
  assert.ok(unit === "s" || length >= 149);

  await press(page, "Escape");
  const { width, height } = await timeline.boundingBox();
  await timeline.click({ position: { x: width / 2, y: (height * 4.5) / 8 } });
  assert.deepEqual(await selected(page), ["solve"]);
});

check(
  "the theme follows the system, and a key",
  async (page) => {
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    assert.equal(await background(), "rgb(14, 18, 23)");
    await press(page, "t");
    assert.equal(await background(), "rgb(244, 245, 247)");
  },
  { colorScheme: "dark" },
);

check(
  "a profile alone has no timeline, and fits a narrow screen",
  async (page) => {
    assert.deepEqual(await tabs(page), ["Overview", "Call tree", "Heat map", "Counters", "Files"]);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 420);
    await tour(page);
  },
  { file: "profile.html", viewport: { width: 420, height: 800 }, deviceScaleFactor: 2 },
);

check(
  "a trace alone gives every view",
  async (page) => {
    assert.deepEqual(await tabs(page), ALL_TABS);
    await find(page, "solve");
    assert.match(await page.innerText("aside"), /Calls\s+12\n/);
  },
  { file: "trace.html" },
);

check(
  "chosen ranks have only the messages between them",
  async (page) => {
    assert.match(await page.innerText("main"), /3 arrows[^]*only the part that was asked for/);
  },
  { file: "ranks.html", hash: "#view=timeline&region=999999&rank=x" },
);

test("a page that was copied in part says so", async () => {
  const whole = readFileSync("experiment.html", "utf8");
  writeFileSync("cut.html", whole.slice(0, whole.indexOf('id="section-lanes"') + 100));
  await assert.rejects(
    withPage(browser, "cut.html", () => {}),
    /copied incompletely/,
  );
});
