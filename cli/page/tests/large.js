// A long call, and then 650,000 short ones.

import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { after, test } from "node:test";
import { find, launch, press, tip, tour, withPage } from "./browser.js";

const browser = await launch();
after(() => browser.close());
const timeline = { hash: "#view=timeline" };

test("the page says that it is a summary, and its command gives full detail", async () => {
  const summary = async (page) => {
    assert.match(await page.innerText(".detail"), /^Summarised.*longest of 650,00\d calls/);
    await find(page, "long");
    await page.getByRole("application").focus();
    await press(page, "n");
    assert.match(await tip(page), /long\s+100.0%/);
    execSync(await page.innerText(".detail code"));
    await tour(page);
  };
  await withPage(browser, "experiment.html", summary, timeline);

  const window = async (page) => {
    assert.match(await page.innerText(".detail"), /^Full detail/);
    await page.getByRole("application").focus();
    await press(page, "ArrowDown");
    assert.match(await tip(page), /^long[^]*Lasts/);
  };
  await withPage(browser, "window.html", window, timeline);
});
