import type { APIRequestContext, Page } from "@playwright/test";

import * as act from "../support/act";
import * as find from "../support/find";
import { expect, test } from "../support/fixtures";
import type { Server } from "../support/processes";
import { shoppers, startExperiment } from "../support/production";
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

const verdict = (page: Page) => page.locator(".verdict h2");

async function start(page: Page, name: string): Promise<void> {
  await page.getByLabel("Name", { exact: true }).fill(name);
  await find.button(page, "Start the experiment").click();
  await expect(verdict(page)).toHaveText("Waiting for the first shoppers");
}

test("a draft becomes an experiment, wins, and is published", async ({ page, server, request }) => {
  await stock(server);
  await server.start();
  await act.open(page, server);
  await act.choose(page, "LINEAR");
  await find.button(page, "Publish…").click();
  await page.getByRole("link", { name: "Run an A/B test" }).click();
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
  await expect(verdict(page)).toHaveText("“draft” wins on conversion");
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

test("the demo's winner comes with its other metrics, and with money a month", async ({ page, demo }) => {
  await act.open(page, demo, "/experiments");
  await expect(page.getByText("Simulated shoppers")).toBeVisible();
  await expect(verdict(page)).toHaveText("“steady” wins on click-through");
  await expect(page.locator(".guardrails > div")).toHaveText([/^Conversion\+/, /^Revenue per user\+/, /^Revenue a month\+.*\d.* to \+.*\d/]);
});

test("a winner that harms sales, among one audience, is published only after a warning", async ({ page, server, request }) => {
  await stock(server);
  await server.start();
  await startExperiment(server, { name: "bait", metric: "click_through", gender: "female" });
  const events = [shoppers("bait", "control", 2000, 300, 400), shoppers("bait", "draft", 2000, 100, 700), shoppers("bait", "drfat", 7, 0)];
  await api(request, server, "events", events.flat());
  await act.open(page, server, "/experiments");
  await expect(verdict(page)).toHaveText("“draft” wins on click-through, but loses on conversion and revenue per user");
  await expect(page.getByText("7 impressions named an arm that this experiment does not have")).toBeVisible();
  await find.button(page, "Publish “draft”").click();
  await expect(page.getByRole("dialog")).toContainText(/worse than the control on conversion.*only on one audience \(Women\)/);
  await find.button(page, "Publish it").click();
  await expect(page.getByText("was published as version 2")).toBeVisible();
});

test("the form outlasts a look elsewhere, names a bad arm in words, and says that a category is no limit", async ({ page, server, expectedErrors }) => {
  expectedErrors.push(/^Failed to load resource: .* 400/);
  await stock(server);
  await server.start();
  await act.open(page, server, "/ab-test?category=Office");
  await expect(page.getByText("covers every category of this ranking, not only Office")).toBeVisible();
  await page.getByLabel("Name", { exact: true }).fill("kept");
  await page.getByRole("textbox", { name: "Arm" }).last().fill("control");
  await act.tab(page, "Compare");
  await act.go(page, "Experiments");
  await page.getByRole("link", { name: "Set up an A/B test" }).click();
  await expect(page.getByLabel("Name", { exact: true })).toHaveValue("kept");
  await find.button(page, "Start the experiment").click();
  await expect(page.getByRole("alert")).toHaveText("The name of arm 2: is used twice.");
});
