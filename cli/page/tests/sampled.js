// Samples of a function `spin`, inside the marked region `long`.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { find, launch, press, tip, tour, withPage } from "./browser.js";

const browser = await launch();
after(() => browser.close());

async function check(page) {
  assert.match(await page.innerText(".detail"), /Sampled functions come from [\d,]+ samples/);
  await find(page, "spin");
  assert.match(await page.innerText("aside"), /Total\s+~\d/);
  await page.getByRole("application").focus();
  await press(page, "n");
  const stack = [];
  for (let depth = 0; depth < 10 && !stack.at(-1)?.startsWith("spin"); depth++) {
    await press(page, "ArrowDown");
    stack.push(await tip(page));
  }
  assert.match(stack.at(-1), /^spin[^]*Called from\s+long/);
  await tour(page);
}

test("they lie in the call stack", () =>
  withPage(browser, "experiment.html", check, { hash: "#view=timeline" }));
