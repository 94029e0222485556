// For the benchmark: prints the seconds until a page is drawn, until its timeline is, and of a zoom.

import { goTo, launch, press, tabs, withPage } from "./browser.js";

const browser = await launch();
await withPage(browser, process.argv[2], async (page) => {
  const now = () => page.evaluate(() => performance.now() / 1000);
  const opened = await now();
  await goTo(page, (await tabs(page))[1]);
  const switched = await now();
  await page.getByRole("application").first().focus();
  await press(page, "+");
  console.log(opened, switched - opened, (await now()) - switched);
});
await browser.close();
