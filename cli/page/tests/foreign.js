// Experiments that other tools wrote.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { goTo, launch, tabs, tour, withPage } from "./browser.js";

const browser = await launch();
after(() => browser.close());

for (const [name, view] of Object.entries({
  mpi: "Messages and waits",
  openmp: "Heat map",
  "user-c": "Counters",
  "pycubexr-bt-mz": "Heat map",
  "pycubexr-values": "Call tree",
  "tracer-stencil4d-32": "Messages and waits",
  "otf1-hello-world": "Timeline",
})) {
  const check = async (page) => {
    const shown = await tabs(page);
    assert.ok(shown.includes(view), shown.join());
    await tour(page);
    if (!shown.includes("Timeline")) return;
    // A region that the profile and the trace both have must be one region.
    await goTo(page, "Timeline");
    await page.getByRole("application").focus();
    await page.keyboard.press("Enter");
    assert.doesNotMatch(await page.innerText("body"), /no totals/);
  };
  test(name, () => withPage(browser, `${name}.html`, check, { hash: "#region=0&rank=0" }));
}
