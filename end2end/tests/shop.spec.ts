import * as act from "../support/act";
import * as check from "../support/check";
import * as find from "../support/find";
import { expect, test } from "../support/fixtures";
import { api, openShop, send, served } from "../support/production";

test("a shopper counts once until the switch says otherwise, and the Lab says how many repeat", async ({ page, server }) => {
  await openShop(server);
  await send(server, 300, { type: "view", product_id: "pen", user_id: "fan" });
  await send(server, 1, { type: "cancel", product_id: "mat", price: 5 });
  await act.open(page, server);
  await check.order(page, ["lamp", "sofa", "pen"]);
  await expect(page.getByText("99.7% of events other than orders are a shopper’s repeats, and do not count.")).toBeVisible();
  await expect(page.getByText(/^1 of 1 cancel could not be traced/)).toBeVisible();
  await page.getByLabel("Count a shopper once").uncheck();
  await check.order(page, ["pen", "lamp", "sofa"]);
  await expect(page).toHaveURL(/repeats=all/);
  await expect(page.getByText(/repeats, and count too/)).toBeVisible();
});

test("a signal that is declared in Settings gets a slider, which can take points off", async ({ page, server, expectedErrors }) => {
  expectedErrors.push(/ 400/);
  await openShop(server);
  await act.open(page, server, "/settings");
  await page.getByLabel("Own signals").fill("price");
  await find.button(page, "Save").dblclick({ delay: 80 });
  await expect(page.getByText(/means nothing else/)).toBeVisible();
  await page.getByLabel("Own signals").fill("complaint");
  await page.getByLabel("Currency").fill("eur");
  await find.button(page, "Save").dblclick({ delay: 80 });
  await expect(page.getByLabel("Currency")).toHaveValue("EUR");

  await send(server, 2, { type: "complaint", product_id: "lamp" });
  await act.open(page, server);
  await page.getByLabel("Complaint weight", { exact: true }).fill("-0.9");
  await check.order(page, ["sofa", "lamp", "pen"]);
  await expect(page).toHaveURL(/weights\.complaint=-0\.9/);
  await check.accessible(page);
});

test("variants add up, are found in the tree and the catalog, and Why shows each one’s part", async ({ page, server }) => {
  await openShop(server);
  await api(server, "PUT", "/api/v1/products", [
    { product_id: "ring-6", parent_id: "ring", name: "Gold ring", categories: ["Jewellery > Rings", "Sale"], price: 90 },
    { product_id: "ring-7", parent_id: "ring", name: "Gold ring, 7", attributes: { size: 7 }, price: 80 },
  ]);
  await send(server, 2, { type: "order", product_id: "ring-6", price: 100 });
  await send(server, 2, { type: "order", product_id: "ring-7", price: 100 });
  await act.open(page, server);
  await check.order(page, ["ring", "lamp", "sofa", "pen"]);

  await page.getByTitle("Choose a segment").click();
  await page.getByLabel("Search the tree").fill("rings");
  const tree = page.getByLabel("Category", { exact: true });
  await expect(tree.locator("option")).toHaveText(["All categories", "Jewellery (1)", /^\s+Rings \(1\)$/]);
  await tree.selectOption("Jewellery");
  await check.order(page, ["ring"]);

  await act.open(page, server, "/catalog");
  await page.getByLabel("Name, brand or id").fill("ring-7");
  await page.keyboard.press("Enter");
  await page.getByRole("link", { name: "Gold ring" }).click();
  await expect(page.getByRole("row", { name: /^Price/ })).toHaveText(/80\.00\s*Its variants/);
  await page.getByRole("link", { name: "Gold ring, 7" }).click();
  await expect(page.getByRole("row", { name: /^Attribute: size/ })).toContainText("The API");
  await check.accessible(page);
  await page.getByRole("link", { name: "Why it ranks where it does" }).click();
  await expect(page.getByRole("table", { name: "Score by variant" }).getByRole("row", { name: /ring-7/ })).toContainText("2.80");
});

test("Suspects names a cheat, and Void takes it to the rank that was promised", async ({ page, server }) => {
  await openShop(server);
  await send(server, 40, { type: "order", product_id: "pen", price: 2, user_id: "<b>seller</b>" });
  await act.open(page, server, "/suspects");
  await expect(page.getByText("Rank 1. Without these events it would rank 3.")).toBeVisible();
  await expect(page.getByText("<b>seller</b>")).toBeVisible();
  await check.accessible(page);
  await find.button(page, "Void").dblclick();
  await find.button(page, "Void them").click();
  await expect(page.getByRole("heading", { name: "Nothing looks gamed" })).toBeVisible();
  expect((await served(server)).map(([id]) => id)).toEqual(["lamp", "sofa", "pen"]);
  expect(await api(server, "GET", "/api/v1/voids")).toHaveLength(1);
});

test("the demo has a seller who games it", async ({ page, demo }) => {
  await act.open(page, demo, "/suspects");
  await expect(page.getByText(/^A burst of .* new shopper ids/)).toHaveCount(1);
});
