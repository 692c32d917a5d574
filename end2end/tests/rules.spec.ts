import type { Locator, Page } from "@playwright/test";

import * as act from "../support/act";
import * as answers from "../support/answers";
import * as check from "../support/check";
import * as find from "../support/find";
import { expect, test } from "../support/fixtures";
import type { Server } from "../support/processes";
import { api, ids, openShop, review, send, served, shopTime } from "../support/production";

const dialog = (page: Page): Locator => page.getByRole("dialog");
const rules = (page: Page): Locator => page.getByRole("list", { name: "Rules", exact: true }).getByRole("listitem");
const tiles = (page: Page): Locator => page.getByRole("list", { name: "Draft shelf" }).getByRole("listitem");
const shelved = (page: Page): Promise<(string | undefined)[]> => tiles(page).evaluateAll((all) => all.map((tile) => tile.dataset.product));

/** The lamp, the sofa and the pen rank in that order. The rug is new, and has no events. */
async function stock(server: Server): Promise<void> {
  await openShop(server);
  await api(server, "PUT", "/api/v1/products", [
    { product_id: "lamp", brand: "Acme", category: "Home", attributes: { margin: 0.1 } },
    { product_id: "sofa", name: "Sofa", brand: "Acme", category: "Home", attributes: { margin: 0.2 } },
    { product_id: "pen", name: "Pen", brand: "<i>Bolt</i>", category: "Desk", attributes: { margin: 0.5, colour: "red" } },
    { product_id: "rug", name: "Rug", category: "Home", released_at: shopTime(0).slice(0, 10) },
  ]);
}

async function add(page: Page, kind: string, fill: (form: Locator) => Promise<void>): Promise<void> {
  await page.getByRole("group", { name: "Add a rule" }).getByRole("button", { name: kind, exact: true }).click();
  await fill(dialog(page));
  await find.button(page, "Add it to the draft").dblclick({ delay: 80 });
  await expect(dialog(page)).toHaveCount(0);
}

test("rules are written in sentences, say what they do, and ship as they were previewed", async ({ page, server }) => {
  await stock(server);
  await act.open(page, server);
  await act.tab(page, "Rules");
  await add(page, "Cap", async (form) => {
    await form.getByLabel("At most").fill("1");
    await expect(form.getByText("At most 1 of a brand in the top 10")).toBeVisible();
  });
  await check.order(page, ["lamp", "pen", "sofa"]);
  await expect(rules(page)).toHaveText([/At most 1 of a brand in the top 10.*Holds back Sofa from 2 to 3\./]);

  await add(page, "Boost", async (form) => {
    await expect(form.getByText("Add a condition.")).toBeVisible();
    await find.button(page, "+ Brand").click();
    await form.getByLabel("Acme (2)").check();
    await expect(form.getByText("2 products match.")).toBeVisible();
    await form.getByLabel("<i>Bolt</i> (1)").check();
    await find.button(page, "+ margin").click();
    await form.getByLabel("At least").fill("0.4");
    await expect(form.getByText("1 product matches.")).toBeVisible();
    await form.getByLabel("Multiply the score by").fill("500");
    await expect(form.getByText("Factor must be from 0.01 to 100, not 500.")).toBeVisible();
    await form.getByLabel("Multiply the score by").fill("10");
    await check.accessible(page);
    await page.screenshot({ path: test.info().outputPath("form.png") });
  });
  await add(page, "Keep a slot", async (form) => {
    await form.getByLabel("Position").fill("2");
    await find.button(page, "+ Release date").click();
    await form.getByLabel("Note").fill("New in");
  });
  const shipped = ["pen", "rug", "lamp", "sofa"];
  await check.order(page, shipped);
  await expect(rules(page).nth(1)).toContainText("Boost ×10 products of the brand Acme or <i>Bolt</i>, with margin at least 0.4");
  await expect(rules(page).nth(2)).toContainText("Rug is at 2. Without this rule it would not be on the board.");

  await page.goBack();
  await expect(rules(page)).toHaveCount(2);
  await page.goForward();
  await act.open(page, server, page.url().slice(server.url.length));
  await check.order(page, shipped);
  await find.button(page, "Steady").click();
  await expect(rules(page)).toHaveCount(3);

  await review(page);
  await expect(dialog(page).getByText("Rule added: Keep position 2 for the best product released in the last 14 days (“New in”)")).toBeVisible();
  await dialog(page).getByRole("button", { name: /^Publish/ }).click();
  await expect.poll(async () => ids(await served(server))).toEqual(shipped);
  await act.open(page, server, "/history");
  await expect(page.getByText("Rule added: At most 1 of a brand in the top 10")).toBeVisible();

  await act.open(page, server, "/rules");
  await api(server, "PUT", "/api/v1/products", [{ product_id: "rug", available: false }]);
  await expect(rules(page).nth(2)).toContainText("It moves nobody: no match is available");
  await act.doubleClick(find.button(page, "Remove rule 1"), find.button(page, "Remove rule 1"));
  await expect(rules(page)).toHaveText([/^Boost/, /^Keep position/]);
  await find.button(page, "Edit rule 1").click();
  await expect(dialog(page).getByLabel("Acme (2)")).toBeChecked();
  await dialog(page).getByLabel("Multiply the score by").fill("0.5");
  await page.keyboard.press("Enter");
  await expect(rules(page)).toHaveText([/^Lower ×0.5/, /^Keep position/]);
});

test("a row is pinned, boosted or excluded, and Why tells each step", async ({ page, server }) => {
  await stock(server);
  await api(server, "POST", "/api/v1/formulas", { formula: { rules: [{ type: "cap", by: "brand", most: 1, within: 2 }] }, base_version: 1 });
  await act.open(page, server);
  await find.row(page, "lamp").hover();
  await find.row(page, "lamp").getByRole("button", { name: "Rule…" }).click();
  await find.choice(page, "Boost").check();
  await dialog(page).getByLabel("Multiply the score by").fill("0.5");
  await find.button(page, "Add it to the draft").click();
  await check.order(page, ["sofa", "pen", "lamp"]);

  await find.row(page, "lamp").getByRole("link").click();
  await expect(page.getByText("Rank 1 by score; lowered ×0.5 to 2; held at 3 by the brand cap.")).toBeVisible();
  await find.button(page, "Pin, boost or exclude…").click();
  await find.button(page, "Add it to the draft").click();
  await check.order(page, ["lamp", "pen", "sofa"]);
  await expect(page.getByText("Rank 1 by score; lowered ×0.5 to 2; pinned at 1.")).toBeVisible();
  await find.button(page, "Pin, boost or exclude…").click();
  await find.choice(page, "Exclude").check();
  await find.button(page, "Add it to the draft").click();
  await expect(page.getByText(/^Rule 4 keeps this product off the board/)).toBeVisible();
  await act.tab(page, "Rules");
  await expect(rules(page).nth(2)).toContainText("It moves nobody: Desk <b>lamp</b> is excluded by rule 4.");
});

test("a product is dragged to its place on the shelf, or moved there with the keyboard", async ({ page, server }) => {
  await stock(server);
  await act.open(page, server, "/?show=shelf");
  await tiles(page).nth(2).dragTo(tiles(page).first());
  await expect.poll(() => shelved(page)).toEqual(["pen", "lamp", "sofa"]);
  await tiles(page).first().getByRole("link").focus();
  for (const order of [["lamp", "pen", "sofa"], ["lamp", "sofa", "pen"]]) {
    await page.keyboard.press("Shift+ArrowRight");
    await expect.poll(() => shelved(page)).toEqual(order);
    await check.focusIsWithin(tiles(page).filter({ hasText: "Pen" }));
  }
  await act.tab(page, "Rules");
  await expect(rules(page)).toHaveText([/^Pin Pen at position 3/]);
});

test("a scheduled rule is on a timeline, and is previewed as of its time", async ({ page, server }) => {
  await stock(server);
  await act.open(page, server, "/rules");
  await add(page, "Pin a product", async (form) => {
    await form.getByLabel("Search: Product").fill("rug");
    await form.getByRole("listbox", { name: "Product" }).selectOption({ label: "Rug · rug" });
    await form.getByLabel("From").fill(shopTime(2 * 24 * 60));
    await form.getByLabel("Until").fill(shopTime(24 * 60));
    await expect(form.getByText("It must end after it starts.")).toBeVisible();
    await form.getByLabel("Until").fill(shopTime(4 * 24 * 60));
  });
  await expect(rules(page)).toHaveText([/Not yet: it starts/]);
  await check.order(page, ["lamp", "sofa", "pen"]);
  await page.getByRole("button", { name: /^Preview rule 1/ }).click();
  await check.order(page, ["rug", "lamp", "sofa", "pen"]);
  for (const [width, colorScheme] of [[390, "dark"], [1440, "light"]] as const) {
    await page.setViewportSize({ width, height: 900 });
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    await check.fitsItsWidth(page);
    await check.accessible(page);
    await page.screenshot({ path: test.info().outputPath(`schedule-${width}.png`), fullPage: true });
  }
  await page.getByLabel("As of", { exact: true }).fill(shopTime(5 * 24 * 60));
  await expect(rules(page)).toHaveText([/Over: it ended/]);
  await page.getByRole("button", { name: /^Rules as of/ }).click();
  await expect(rules(page)).toHaveText([/Not yet/]);
});

test("as many rules as a formula may have are still a link", async ({ page, server }) => {
  await stock(server);
  const many = Array.from({ length: 200 }, (_, at) => ({ type: "pin", position: 1 + (at % 100), product_id: `sku-${at * 7919}`, from: "2026-04-10T18:00", note: `Campaign ${at}` }));
  await api(server, "POST", "/api/v1/formulas", { formula: { rules: many }, base_version: 1 });
  await act.open(page, server, "/rules");
  await act.choose(page, "COUNT");
  expect(page.url().length).toBeLessThan(8000);
  await page.reload();
  await expect(rules(page)).toHaveCount(200);
  await check.order(page, ["pen", "lamp", "sofa"]);
  await act.hydrated(page);
  await find.button(page, "Cap").click();
  await find.button(page, "Add it to the draft").click();
  await expect(page.getByText("Rules must be at most 200, not 201.")).toBeVisible();
});

test("the demo prices its cap, offers a test of it, and explains a rise", async ({ page, demo }) => {
  await act.open(page, demo, "/rules?ranking=popular");
  await expect(rules(page)).toHaveText([/^Pin .* at position 2Campaign/, /^At most 1 of a brand in the top 10/]);
  await find.button(page, "Price rule 1").click();
  await expect(page.getByText(/^It costs [\d.]+ points of orders\./)).toBeVisible();
  await find.button(page, "Price rule 2").click();
  await expect(page.getByRole("heading", { name: "The price of rule 2" })).toBeVisible();
  await expect(page.getByRole("row", { name: /^Brands in the top 10 10\.0 [\d.]+ \+/ })).toBeVisible();
  await check.accessible(page);
  await page.screenshot({ path: test.info().outputPath("price.png"), fullPage: true });
  await page.getByRole("link", { name: "A/B test the draft without this rule" }).click();
  await expect(page.getByText("1 change from live")).toBeVisible();

  await act.open(page, demo, "/?ranking=rising");
  await expect(find.slider(page, "Carry-over")).toBeHidden();
  await find.rows(page).first().getByRole("link").click();
  await expect(page.getByRole("table", { name: "Rise by signal" })).toBeVisible();
  await answers.drawn(page);
  await page.screenshot({ path: test.info().outputPath("rise.png") });
  await act.tab(page, "Compare", "Scale");
  await expect(page.getByRole("heading", { name: "The draft ranks by rise" })).toBeVisible();

  await act.open(page, demo, "/carry-over?ranking=popular");
  await expect(page.getByText("The replay ranks by score, before pins and caps.")).toBeVisible();
  await act.open(page, demo, "/suspects?ranking=rising");
  await expect(page.getByText(/by this ranking’s score, not its rise/)).toBeVisible();
});

test("a new ranking starts from Rising, and is empty until something rises", async ({ page, server }) => {
  await stock(server);
  for (const days of [3, 4, 5]) await send(server, 20, { type: "view", product_id: "lamp", timestamp: new Date(Date.now() - days * 86_400_000) });
  await act.open(page, server, "/live");
  await find.button(page, "New ranking…").click();
  await page.getByLabel("Name").fill("rising");
  await page.getByLabel("Start from").selectOption("Rising");
  await page.getByLabel("Name").press("Enter");
  await expect(page.getByRole("heading", { name: "Nothing is rising here" })).toBeVisible();
  await send(server, 40, { type: "view", product_id: "rug" });
  await check.order(page, ["rug"]);
});
