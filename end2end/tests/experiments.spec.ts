import type { APIRequestContext, Page } from "@playwright/test";

import * as act from "../support/act";
import * as check from "../support/check";
import * as find from "../support/find";
import { expect, test } from "../support/fixtures";
import type { Server } from "../support/processes";
import { ORDER, stock } from "../support/shop";

interface Served {
  arm?: string;
  items: { product_id: string }[];
}

async function api<T>(request: APIRequestContext, server: Server, path: string, data?: unknown): Promise<T> {
  const headers = { authorization: `Bearer ${server.key}` };
  const response = await request.fetch(`${server.url}/api/v1/${path}`, { method: data ? "POST" : "GET", headers, data });
  expect(response.ok()).toBe(true);
  return (await response.json()) as T;
}

/** `users` of an arm see the ranking, and the first `buyers` of them order. */
function shoppers(experiment: string, arm: string, users: number, buyers: number): object[] {
  const timestamp = new Date().toISOString();
  return Array.from({ length: users }, (_, number) => {
    const event = { product_id: "sofa", timestamp, user_id: `${arm}-${number}` };
    const shown = { ...event, type: "impression", experiment, arm };
    return number < buyers ? [shown, { ...event, type: "order", price: 20 }] : [shown];
  }).flat();
}

const verdict = (page: Page) => page.locator(".verdict h2");

async function start(page: Page, name: string): Promise<void> {
  await page.getByRole("link", { name: "A/B test", exact: true }).click();
  await page.getByLabel("Name", { exact: true }).fill(name);
  await find.button(page, "Start the experiment").click();
  await expect(verdict(page)).toHaveText("Waiting for the first shoppers");
}

test("a draft becomes an experiment, wins, and is published", async ({ page, server, request }) => {
  await stock(server);
  await server.start();
  await act.open(page, server);
  await act.choose(page, "LINEAR");
  await start(page, "by-revenue");

  const served = async (user: number): Promise<string> => {
    const { arm, items } = await api<Served>(request, server, `rankings?date=2024-03-05&user=${user}`);
    return `${arm ?? "live"}: ${items.map((item) => item.product_id).join()}`;
  };
  const boards = async () => new Set(await Promise.all(Array.from({ length: 20 }, (_, user) => served(user))));
  expect(await boards()).toEqual(new Set([`control: ${ORDER.log.join()}`, `draft: ${ORDER.linear.join()}`]));

  await api(request, server, "events", [...shoppers("by-revenue", "control", 200, 20), ...shoppers("by-revenue", "draft", 200, 24)]);
  await expect(verdict(page)).toHaveText("No winner yet");
  await expect(page.getByText(/users give an 80% chance of finding a lift of 10%/)).toBeVisible();
  await expect(page.getByRole("button", { name: /^Publish/ })).toBeHidden();

  await api(request, server, "events", [...shoppers("by-revenue", "control", 2000, 200), ...shoppers("by-revenue", "draft", 2000, 320)]);
  await expect(verdict(page)).toHaveText("“draft” wins");
  await expect(page.getByRole("row", { name: /^draft/ })).toContainText("16.00%320 of 2,000 users▲ +60.0%");
  await expect(page.getByRole("img", { name: "The lift of draft over time, now +60.0%" })).toBeVisible();

  await find.button(page, "Publish “draft”").click();
  await expect(page.getByText("“draft” was published as version 2.")).toBeVisible();
  expect(await boards()).toEqual(new Set([`live: ${ORDER.linear.join()}`]));
});

test("bad shares are named, an uneven split names no winner, and Stop ends it", async ({ page, server, request }) => {
  await stock(server);
  await server.start();
  await act.open(page, server, "/ab-test");
  await page.getByLabel("Name", { exact: true }).fill("uneven");
  await find.button(page, "Add an arm").click();
  await page.getByLabel("Share").last().fill("10");
  await find.button(page, "Start the experiment").click();
  await expect(page.getByRole("alert")).toHaveText("The arms’ shares add up to 76.7%, not to 100%.");
  await find.button(page, "Remove the last").click();
  await start(page, "uneven");

  await api(request, server, "events", [...shoppers("uneven", "control", 2000, 100), ...shoppers("uneven", "draft", 1500, 400)]);
  await expect(verdict(page)).toContainText("The split is uneven");
  await expect(page.getByRole("button", { name: /^Publish/ })).toBeHidden();
  await find.button(page, "Stop").click();
  await expect(page.locator(".title .run-state")).toHaveText("Stopped");
  expect((await api<Served>(request, server, "rankings?user=1")).arm).toBeUndefined();

  await act.open(page, server, "/history");
  const actions = page.getByRole("table", { name: "Other actions" }).getByRole("cell", { name: /experiment/ });
  await expect(actions).toHaveText(["Stopped the experiment “uneven”", "Started the experiment “uneven”"]);
});

for (const [width, colorScheme] of [[1440, "light"], [390, "dark"]] as const) {
  test(`the demo's results are labelled, accessible and fit at ${width} pixels`, async ({ page, demo, request }) => {
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    await page.setViewportSize({ width, height: 900 });
    await act.open(page, demo, "/experiments");
    await expect(page.getByText("Simulated shoppers")).toBeVisible();
    await expect(page.getByRole("img", { name: /^The lift of steady over time/ })).toBeVisible();
    await check.fitsItsWidth(page);
    await check.accessible(page);
    expect(await api(request, demo, "rankings")).toMatchObject({ formula_version: 1 });
  });
}
