/** Every page, wide and narrow, light and dark, on three kinds of shop. It leaves a picture of each. */

import type { Page } from "@playwright/test";

import * as act from "../support/act";
import * as answers from "../support/answers";
import * as check from "../support/check";
import { expect, test } from "../support/fixtures";
import type { Server } from "../support/processes";
import * as shop from "../support/production";

const LAB = ["/", "/?show=shelf", "/why", "/compare", "/scale", "/rules", "/report", "/backtest", "/tune?run=1", "/carry-over", "/segments", "/saved", "/ab-test"];
const PLACES = ["/live", "/results", "/history", "/experiments", "/import", "/catalog", "/feeds", "/suspects", "/incidents", "/settings"];

async function look(page: Page, name: string): Promise<void> {
  for (const [width, colorScheme] of [[390, "light"], [390, "dark"], [1440, "dark"], [1440, "light"]] as const) {
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    await page.setViewportSize({ width, height: 900 });
    await page.screenshot({ path: test.info().outputPath(`${name.replace(/\W+/g, "-")}-${width}-${colorScheme}.png`) });
    await check.fitsItsWidth(page);
    if ((width === 1440) === (colorScheme === "light")) await check.accessible(page);
  }
}

async function walk(page: Page, server: Server, addresses: string[], draft: string): Promise<void> {
  test.setTimeout(600_000);
  for (const address of addresses) {
    await test.step(address, async () => {
      const query = LAB.includes(address) ? `${address.includes("?") ? "&" : "?"}${draft}` : "";
      await act.open(page, server, address + query);
      await expect(page.locator("[aria-busy=true]:visible")).toHaveCount(0, { timeout: 60_000 });
      await expect(page.getByRole("alert")).toHaveCount(0);
      if (address === "/why") {
        await page.getByRole("table", { name: "Products" }).getByRole("link").last().click();
        await expect(page.getByRole("heading", { name: "What would take it to" })).toBeVisible();
        await answers.drawn(page);
      }
      await look(page, address === "/" ? "ranking" : address.slice(1));
    });
  }
}

test("the demo's Lab", async ({ page, demo }) => {
  await walk(page, demo, LAB, "mode=linear");
  await shop.review(page);
  await look(page, "publish");
  await page.setViewportSize({ width: 390, height: 900 });
  await expect(page.getByRole("dialog")).toBeVisible();
});

test("the demo's other places", async ({ page, server }) => {
  await server.start(["--demo"]);
  const [first, second] = shop.ids(await shop.served(server));
  await shop.api(server, "POST", "/api/v1/formulas", { formula: { carry: 0.4, weights: { cart: 0.5 } }, base_version: 1, note: "Steadier mornings" });
  await shop.api(server, "PUT", `/api/v1/hidden/${first}`);
  await shop.api(server, "POST", "/api/v1/voids", { product_id: second, from: new Date(Date.now() - 60_000), to: "2190-01-01T00:00:00Z", note: "A faulty feed" });
  await walk(page, server, PLACES, "");
});

test("a shop with orders only", async ({ page, server }) => {
  await answers.stockOrders(server);
  await shop.addKey(server, "merchandising", "editor");
  await server.start();
  await walk(page, server, [...LAB, ...PLACES], "carry=0.5");
});

test("an empty store", async ({ page, server }) => {
  await server.start();
  await walk(page, server, ["/", "/report", ...PLACES], "");
});
