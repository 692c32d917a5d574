import type { Page } from "@playwright/test";

import * as act from "../support/act";
import * as check from "../support/check";
import * as find from "../support/find";
import { expect, test } from "../support/fixtures";
import { ids, standings } from "../support/production";

const today = new Date().toLocaleDateString("en-CA", { timeZone: "Europe/London" });
const orders = (count: number, rest: string): string => `${today} 00:00:00,order,${rest}\n`.repeat(count);

/** Women buy many pens and a few desks, so the mode reorders their board. Men buy only pens, and a lamp. */
const EVENTS =
  "timestamp,type,product_id,price,category,gender,age\n" +
  orders(60, "pen,10,<b>Office</b>,female,25") +
  orders(2, "desk,900,<b>Office</b>,female,25") +
  orders(70, "pen,10,<b>Office</b>,male,45") +
  orders(1, "lamp,50,Home,male,45");

const picker = (page: Page) => page.getByTitle("Choose a segment");

test("the picker narrows the ranking, and marks a segment with little data", async ({ page, server }) => {
  await server.importCsv(EVENTS);
  await server.start();
  await act.open(page, server);
  await picker(page).click();
  await page.getByLabel("Gender").selectOption("Men");
  await check.order(page, ["pen", "lamp"]);
  await expect(page.getByText("Little data", { exact: true })).toBeHidden();
  await page.getByLabel("Category", { exact: true }).selectOption("Home");
  await check.order(page, ["lamp"]);
  await expect(page.getByText("Little data", { exact: true })).toBeVisible();
  await check.accessible(page);

  await page.reload();
  await act.hydrated(page);
  await expect(picker(page)).toHaveText("Home · Men");
  await picker(page).click();
  await find.button(page, "Show all segments").click();
  await check.order(page, ["pen", "desk", "lamp"]);
});

test("Live shows what is served to a segment", async ({ page, server }) => {
  await server.importCsv(EVENTS);
  await server.start();
  await act.open(page, server, "/live?period=week");
  await picker(page).click();
  await page.getByLabel("Gender").selectOption("Men");
  await expect.poll(async () => ids(await standings(page))).toEqual(["pen", "lamp"]);
  await expect(page).toHaveURL(/live\?period=week&gender=male$/);
});

test("the grid leads to the segment that a draft changes, and Redis follows the plan", async ({ page, server }) => {
  await server.importCsv(EVENTS);
  await server.start();
  await act.open(page, server, "/segments?mode=linear");
  await expect(page.getByTitle(/^<b>Office<\/b> · Women: 0 new, 2 moved/)).toHaveText("50%");
  await expect(page.getByTitle(/^<b>Office<\/b> · Men: /)).toHaveText("0%");
  await expect(page.getByTitle(/^Home · Men: .*little data/)).toBeVisible();

  await act.go(page, "Settings");
  const key = `ranking:all:${today.replaceAll("-", "")}:{male:40s}:Home`;
  await expect.poll(async () => (await server.redis.top(key, 5)).map(([id]) => id)).toEqual(["lamp"]);
  const keys = page.locator(".tiles dd span");
  await page.getByRole("checkbox", { name: "Age band" }).uncheck();
  await expect(page.getByText("Forecast, once applied")).toBeVisible();
  const forecast = await keys.first().innerText();
  await expect(keys.last()).not.toHaveText(forecast);
  await find.button(page, "Apply").click();
  await expect(keys.last()).toHaveText(forecast);
  await expect.poll(() => server.redis.top(key, 5)).toEqual([]);

  await act.go(page, "Lab");
  await page.getByTitle(/^<b>Office<\/b> · Women: /).click();
  await check.order(page, ["desk", "pen"]);
});

test("a draft that empties every board changes every segment, and long paths stay apart", async ({ page, server }) => {
  const path = "Home and garden > Furniture for every room > Office and study >";
  await server.importCsv("timestamp,type,product_id,price,category\n" + orders(60, `pen,10,${path} Pens`) + orders(60, `desk,90,${path} Desks`));
  await server.start();
  await act.open(page, server, "/segments?order=0");
  await expect(page.getByRole("list", { name: "Most changed segments" }).getByRole("listitem").first()).toContainText("100%");
  for (const name of ["Pens", "Desks"]) {
    const label = page.locator(`th[title="${path} ${name}"]`);
    await expect(label).toHaveText(new RegExp(`${name}$`));
    expect(await label.evaluate((cell) => cell.scrollWidth - cell.clientWidth)).toBe(0);
  }
});
