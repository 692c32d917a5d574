import type { Locator, Page } from "@playwright/test";

import * as act from "../support/act";
import * as answers from "../support/answers";
import * as check from "../support/check";
import * as find from "../support/find";
import { expect, test } from "../support/fixtures";
import type { Server } from "../support/processes";
import * as shop from "../support/production";
import { stock } from "../support/shop";

/** Every change that the page sends from now on. */
function changes(page: Page): string[] {
  const sent: string[] = [];
  page.on("request", (request) => request.method() === "POST" && sent.push(request.url()));
  return sent;
}

async function publish(server: Server, count: number): Promise<void> {
  for (let version = 1; version <= count; version++) {
    await shop.api(server, "POST", "/api/v1/formulas", { formula: { carry: 0.5 + version / 100 }, base_version: version });
  }
}

const rollBack = (page: Page, version: number): Locator => find.button(page, `Roll back to version ${version}`);

test("a double click on Roll back publishes one version", async ({ page, server }) => {
  await shop.openShop(server);
  await publish(server, 2);
  await act.open(page, server, "/history");
  const sent = changes(page);
  await act.doubleClick(rollBack(page, 2), rollBack(page, 3));
  await expect(shop.version(page, 4)).toContainText("Rolled back to version 2");
  await rollBack(page, 1).click();
  await expect(shop.version(page, 5)).toContainText("Rolled back to version 1");
  expect(sent).toHaveLength(2);
});

test("a double click on Show again shows one product, and the focus stays in its card", async ({ page, server }) => {
  await shop.openShop(server);
  for (const id of ["sofa", "pen"]) await shop.api(server, "PUT", `/api/v1/hidden/${id}`);
  await act.open(page, server, "/incidents");
  const sent = changes(page);
  await act.doubleClick(find.button(page, "Show again: pen"), find.button(page, "Show again: sofa"));
  await expect(find.button(page, "Show again: pen")).toHaveCount(0);
  expect(sent).toHaveLength(1);
  await check.focusIsWithin(answers.card(page, "Hidden products"));
  expect(await shop.api(server, "GET", "/api/v1/hidden")).toMatchObject([{ product_id: "sofa" }]);
});

test("a double click on Stop ends one experiment, which stays on show", async ({ page, server }) => {
  await shop.openShop(server);
  await shop.api(server, "POST", "/api/v1/formulas?ranking=sold", { formula: {}, base_version: 0 });
  const arms = ["control", "draft"].map((name) => ({ name, formula: {}, weight: 500 }));
  for (const ranking of ["all", "sold"]) await shop.api(server, "POST", "/api/v1/experiments", { name: `on-${ranking}`, ranking, arms, metric: "conversion" });
  await act.open(page, server, "/experiments");
  const shown = await page.getByRole("heading", { level: 1 }).innerText();
  await find.button(page, "Stop").dblclick({ delay: 150 });
  await expect(page.locator(".title")).toHaveText(`${shown}Stopped`);
  await expect(page.locator(".setup .run-state")).toHaveText(["Running", "Stopped"]);
  await check.focusIsWithin(page.getByRole("main"));
});

test("a double click on Undo still asks first", async ({ page, server }) => {
  await stock(server);
  await server.start();
  await act.open(page, server, "/import");
  await act.doubleClick(find.button(page, "Undo"), find.button(page, "Yes, take it out"));
  await find.button(page, "Cancel").click();
  await expect(find.button(page, "Undo")).toBeFocused();
  expect(await server.run("rank")).toContain("sofa");
});

test("a double click steps the date twice", async ({ page, server }) => {
  await answers.stockOrders(server);
  await server.start();
  await act.open(page, server, "/?date=2024-01-20");
  await find.button(page, "Day before").dblclick({ delay: 50 });
  await expect(page.getByLabel("Date")).toHaveValue("2024-01-18");
});

test("changes made while one is on its way are sent after it, and a repeat is not", async ({ page, server }) => {
  await shop.openShop(server);
  for (const id of ["sofa", "pen"]) await shop.api(server, "PUT", `/api/v1/hidden/${id}`);
  await act.open(page, server, "/incidents");
  let release = (): void => {};
  const held = new Promise<void>((resolve) => (release = resolve));
  await page.route("**/fn/edit/*", (route) => held.then(() => route.continue()));
  const sent = changes(page);
  for (const id of ["pen", "pen", "sofa"]) await find.button(page, `Show again: ${id}`).press("Enter");
  await expect(page.getByText("Working…")).toBeVisible();
  release();
  await expect(page.getByText("No product is hidden.")).toBeVisible();
  expect(sent).toHaveLength(2);
});

for (const [width, colorScheme] of [[1440, "light"], [390, "dark"]] as const) {
  test(`results and errors are on screen at ${width} pixels, however far the page is scrolled`, async ({ page, server, expectedErrors }, { outputDir }) => {
    expectedErrors.push(/^Failed to load resource/);
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    await page.setViewportSize({ width, height: 700 });
    await shop.openShop(server);
    await publish(server, 20);
    await act.open(page, server, "/history");
    await rollBack(page, 1).click();
    await expect(page.getByText("Version 22 of “all” is live.")).toBeInViewport({ ratio: 1 });
    await check.accessible(page);
    await page.screenshot({ path: `${outputDir}/result.png` });

    await page.route("**/fn/edit/*", (route) => route.abort(), { times: 1 });
    await rollBack(page, 2).click();
    await expect(page.getByRole("alert")).toBeInViewport({ ratio: 1 });
    await expect(rollBack(page, 2)).toBeFocused();
    await find.button(page, "Dismiss").click();
    await expect(page.getByRole("alert")).toHaveCount(0);
    await expect(rollBack(page, 2)).toBeFocused();

    await act.open(page, server, "/?mode=linear");
    await shop.review(page);
    await find.choice(page, "New ranking").check();
    await page.getByLabel("Name").fill("all");
    await find.button(page, "Publish the new ranking").click();
    await expect(page.getByRole("alert")).toBeInViewport({ ratio: 1 });
    await page.screenshot({ path: `${outputDir}/error.png` });
    await page.getByLabel("Name").fill("revenue");
    await page.keyboard.press("Enter");
    await expect(page.getByText("Version 1 of “revenue” is live.")).toBeInViewport({ ratio: 1 });
    await check.focusIsWithin(page.getByRole("dialog"));
    await page.screenshot({ path: `${outputDir}/published.png` });
  });
}

test("the focus stays nearby when its control is disabled or removed", async ({ page, server }) => {
  await shop.openShop(server);
  await act.open(page, server, "/?mode=linear");
  await find.button(page, "Reset").press("Enter");
  await expect(find.button(page, "Reset")).toBeDisabled();
  await check.focusIsWithin(page.getByRole("region", { name: "Formula" }));

  await find.row(page, "sofa").getByRole("link").focus();
  await find.button(page, "Hide").press("Enter");
  await find.button(page, "Hide it").press("Enter");
  await check.order(page, ["lamp", "pen"]);
  await check.focusIsWithin(page.locator(".ranking-board"));

  await act.open(page, server, "/incidents");
  await page.getByLabel("Product id").fill("pen");
  await page.keyboard.press("Enter");
  await expect(find.button(page, "Show again: pen")).toBeVisible();
  await expect(page.getByLabel("Product id")).toBeFocused();
});

test("a double click on any other action makes one change", async ({ page, server }) => {
  test.slow();
  await shop.openShop(server);
  const sent: string[] = [];
  page.on("request", (request) => request.url().includes("/fn/edit") && sent.push(request.postData() ?? ""));
  const twice = async (button: string, outcome: string | RegExp, fields: Record<string, string> = {}): Promise<void> => {
    for (const [label, text] of Object.entries(fields)) await page.getByLabel(label, { exact: true }).fill(text);
    await find.button(page, button).dblclick({ delay: 80 });
    await expect(page.getByText(outcome).filter({ visible: true }).first()).toBeVisible();
    expect(sent.splice(0), button).toHaveLength(1);
  };
  const ask = async (button: Locator): Promise<void> => {
    await button.dblclick({ delay: 80 });
    await expect(page.getByRole("dialog")).toBeVisible();
  };

  await answers.open(page, server, "/report?mode=linear");
  await twice("Save report", "The report “one” is saved.", { "Report name": "one" });
  await find.button(page, "Drafts").dblclick({ delay: 80 });
  await twice("Save draft", "The draft “two” is saved.", { "Save this draft as": "two" });
  await answers.link(page, "All saved drafts and reports").click();
  for (const name of ["one", "two"]) {
    await ask(page.getByRole("row", { name: new RegExp(`^${name}`) }).getByRole("button"));
    await twice("Delete it", `“${name}” is deleted.`);
  }
  await ask(find.button(page, "Publish…"));
  await twice("Publish version 2", "Version 2 of “all” is live.");

  await act.open(page, server, "/ab-test?mode=count");
  await twice("Start the experiment", "Waiting for the first shoppers", { Name: "three" });
  await shop.api(server, "POST", "/api/v1/events", [...shop.shoppers("three", "control", 500, 20), ...shop.shoppers("three", "draft", 500, 200)]);
  await twice("Publish “draft”", "was published as version 3");

  await act.go(page, "Live");
  await ask(find.button(page, "Hide pen"));
  await twice("Hide it", "Product pen is hidden.");
  await ask(find.button(page, "New ranking…"));
  await twice("Start it, and open it in the Lab", "Same as live (version 1)", { Name: "four" });
  await act.open(page, server, "/history?ranking=four");
  await ask(find.button(page, "Remove this ranking"));
  await twice("Remove it", "The ranking “four” is removed.");

  await act.go(page, "Data", "Hides and voids");
  await twice("Hide", "Product lamp is hidden.", { "Product id": "lamp" });
  await twice("Void events", "The void is in force", { User: "bot", Until: shop.shopTime(60) });
  await twice("End now: the void of user bot", "The void has ended.");
  await twice("Reverse the void of user bot", "The void is reversed.");

  await act.go(page, "Settings");
  await twice("Invite by link", "The invitation of “five”", { Name: "five" });
  await find.button(page, "Done").click();
  await twice("Add a key instead", "The key of “six”", { Name: "six" });
  await find.button(page, "Done").click();
  await twice("Withdraw: five", "is withdrawn.");
  await ask(find.button(page, "Revoke: six"));
  await twice("Revoke it", "is revoked.");
  await page.getByRole("checkbox", { name: "Age band" }).uncheck();
  await twice("Apply", "Redis now follows this plan.");
});
