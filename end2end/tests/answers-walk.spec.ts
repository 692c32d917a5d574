import type { Page } from "@playwright/test";

import * as act from "../support/act";
import * as answers from "../support/answers";
import * as check from "../support/check";
import * as find from "../support/find";
import { expect, test } from "../support/fixtures";

/** Each tab, with a heading that only its finished sheet has. */
const TABS = {
  Compare: "Top 20 for",
  Scale: "Points that each signal gives",
  Why: "What would take it to the top 10",
  "Carry-over": "When the new day takes over",
  Backtest: "Capture, day by day",
  Tune: "Capture, day by day",
  Report: "Capture, day by day",
  Saved: "Saved reports",
};

async function walk(page: Page): Promise<void> {
  await find.rows(page).nth(14).getByRole("link").click();
  for (const [name, heading] of Object.entries(TABS)) {
    await answers.tab(page, name);
    if (name === "Tune") await find.button(page, "Find a better formula").click();
    await answers.drawn(page);
    await expect(page.getByRole("heading", { name: heading })).toBeVisible();
    for (const summary of await page.getByText("Show as a table").all()) await summary.click();
    await check.fitsItsWidth(page);
    await check.accessible(page);
  }
}

for (const [width, colorScheme] of [[1440, "light"], [390, "dark"]] as const) {
  test(`every answer is accessible on the demo at ${width} pixels, ${colorScheme}`, async ({ page, demo }) => {
    test.slow();
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    await page.setViewportSize({ width, height: 900 });
    await act.open(page, demo, "/?mode=linear");
    await find.button(page, "Day before").click();
    await act.settled(page);
    await walk(page);
  });
}

test("every answer is accessible on a shop with orders only", async ({ page, server }) => {
  test.slow();
  await answers.stockOrders(server);
  await server.start();
  await act.open(page, server, "/?carry=0.5");
  await walk(page);
});
