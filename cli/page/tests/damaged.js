// A whole profile, beside a trace whose events or definitions are cut short.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launch, rows, withPage } from "./browser.js";

const browser = await launch();
after(() => browser.close());

for (const [name, warning] of Object.entries({
  events: /damaged.*0\.evt/,
  definitions: /cannot be read.*traces\.def/,
})) {
  const check = async (page) => {
    assert.match(await page.getByLabel("Reasons for distrust").innerText(), warning);
    assert.equal((await rows(page, "Regions")).find((row) => row.Region === "greet").Calls, "1");
  };
  test(name, () => withPage(browser, `${name}.html`, check));
}
