// Opens pages in Chromium. The end-to-end test `view` makes them, and runs the files here among them.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

export function launch() {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], {
    encoding: "utf8",
  }).trim();
  return chromium.launch({ executablePath });
}

/** Waits until what is due has been drawn. A change of size takes a second frame. */
export async function drawn(page) {
  for (let frame = 0; frame < 3; frame++)
    await page.evaluate(() => new Promise(requestAnimationFrame));
}

/** Runs `check` on a page, which must raise no error and ask for nothing but itself. */
export async function withPage(browser, file, check, { hash = "", ...options } = {}) {
  const page = await browser.newPage({
    viewport: { width: 1400, height: 900 },
    offline: true,
    ...options,
  });
  const [address, problems] = [pathToFileURL(file).href, []];
  page.setDefaultTimeout(120_000);
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
  page.on(
    "request",
    (request) => request.url().startsWith(address) || problems.push(request.url()),
  );
  try {
    await page.goto(address + hash);
    await page.waitForFunction(() => document.querySelector("#status")?.textContent !== "Opening…");
    assert.deepEqual(await page.locator("#status").allTextContents(), []);
    await drawn(page);
    await check(page);
    assert.deepEqual(problems, []);
  } finally {
    await page.close();
  }
}

export async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
  await drawn(page);
}

export async function goTo(page, tab) {
  await page.getByRole("tab", { name: tab }).dispatchEvent("click");
  await drawn(page);
}

export async function find(page, name) {
  await press(page, "/");
  await page.keyboard.insertText(name);
  await press(page, "Enter");
}

export const tabs = (page) => page.getByRole("tab").allTextContents();
export const selected = (page) => page.locator("aside h2").allTextContents();
export const tip = (page) => page.getByRole("tooltip").innerText();
export const picture = (canvas) => canvas.evaluate((it) => it.toDataURL());

/** The rows of a table, each as an object by the titles of the columns. */
export function rows(page, name) {
  return page.locator(`table[aria-label="${name}"]`).evaluate((table) => {
    const [titles, ...body] = [...table.rows].map((row) =>
      [...row.cells].map((cell) => cell.textContent),
    );
    return body.map((cells) =>
      Object.fromEntries(cells.map((text, index) => [titles[index], text])),
    );
  });
}

/** Visits every view. Each chart must show something, and no number may be broken. */
export async function tour(page) {
  for (const tab of await tabs(page)) {
    await goTo(page, tab);
    const blank = await page
      .locator("main canvas")
      .evaluateAll((all) =>
        all
          .filter(
            (it) =>
              it.height === 0 ||
              !it.getContext("2d").getImageData(0, 0, it.width, it.height).data.some(Boolean),
          )
          .map((it) => it.ariaLabel),
      );
    assert.deepEqual(blank, [], tab);
    assert.doesNotMatch(
      await page.innerText("body"),
      /NaN|\bundefined\b(?! region)|\bnull\b|Infinity/,
      tab,
    );
  }
}
