/** What a view says must be true of what is selected, and what is kept must be what was shown. */

import * as act from "../support/act";
import * as answers from "../support/answers";
import * as find from "../support/find";
import { expect, test } from "../support/fixtures";
import * as shop from "../support/production";
import { stock } from "../support/shop";

test("every view follows the period and the date, or says that it cannot", async ({ page, server }) => {
  await answers.stockOrders(server);
  await server.start();
  await answers.open(page, server, "/backtest?carry=0.9");
  await expect(answers.figure(page, "Difference")).not.toHaveText("0.0 points");
  for (const [address, words] of [
    ["/backtest?carry=0.9&period=week", "do exactly as well"],
    ["/report?carry=0.9&period=week", "do exactly as well"],
    ["/carry-over?period=week", "no effect on a week or month board"],
    ["/backtest?period=hour", "Choose Day, Week or Month"],
    ["/tune?period=hour", "Choose Day, Week or Month"],
    ["/tune?date=2024-01-25&run=1", /2024-01-19 to 2024-01-25/],
    ["/why?product=p0&period=hour", "Rank over 30 hours"],
  ] as const) {
    await answers.open(page, server, address);
    await expect(page.getByText(words)).toBeVisible();
  }
  await answers.open(page, server, "/tune?period=week&run=1");
  const tuned = await answers.figure(page, "Live captures").innerText();
  await answers.open(page, server, "/tune?run=1");
  await expect(answers.figure(page, "Live captures")).not.toHaveText(tuned);
  await answers.open(page, server, "/saved");
  await expect(page.getByLabel("Date")).toBeHidden();
});

test("one order today changes no verdict", async ({ page, server }) => {
  await answers.stockOrders(server);
  await server.start();
  const verdicts = async (): Promise<string[]> => {
    const all = [];
    for (const address of ["/backtest?carry=0.9", "/report?carry=0.9", "/tune?run=1"]) {
      await answers.open(page, server, address);
      all.push(await answers.figure(page, "Difference").innerText(), await answers.figure(page, "Days judged").innerText());
    }
    return all;
  };
  const before = await verdicts();
  await shop.send(server, 1, { type: "order", product_id: "p59", price: 5 });
  await expect.poll(async () => shop.ids(await shop.served(server))).toEqual(["p59"]);
  expect(await verdicts()).toEqual(before);
});

test("a saved report and a downloaded comparison are what the screen showed", async ({ page, server, expectedErrors }) => {
  expectedErrors.push(/^Failed to load resource: .* 404/);
  await shop.openShop(server);
  const arrive = async (id: string): Promise<void> => {
    await shop.send(server, 9, { type: "order", product_id: id, price: 90_000 });
    await expect.poll(async () => shop.ids(await shop.served(server))).toContain(id);
  };
  await answers.open(page, server, "/compare");
  await arrive("piano");
  expect((await answers.downloadCsv(page)).match(/^\w+(?=,)/gm)).toEqual(await answers.column(page, "LINEAR"));
  expect(await answers.column(page, "LINEAR")).not.toContain("piano");

  await answers.open(page, server, "/report?mode=count");
  const top = page.getByRole("table", { name: "The draft’s top" });
  const shown = await top.innerText();
  await arrive("harp");
  await page.getByLabel("Report name").fill("As seen");
  await find.button(page, "Save report").click();
  await expect(page.getByText("is saved.")).toBeVisible();
  await page.goto(`${server.url}/saved-report?name=As+seen`);
  expect(await top.innerText()).toBe(shown);

  await page.goto(`${server.url}/saved-report?name=gone`);
  await expect(page.getByRole("heading", { name: "There is no such report" })).toBeVisible();
});

test("Why explains the column of Compare that was chosen, and keeps the draft", async ({ page, server }) => {
  await stock(server);
  await server.start();
  await answers.open(page, server, "/compare?mode=linear");
  await page.getByRole("list", { name: "COUNT" }).getByRole("link", { name: "Corner sofa" }).click();
  await expect(answers.figure(page, "Rank under COUNT")).toHaveText("3");
  await expect(find.choice(page, "LINEAR")).toBeChecked();
  await answers.link(page, "Explain the draft").click();
  await expect(answers.figure(page, "Rank in the draft")).toHaveText("1");
  await answers.link(page, "Close Why").click();
  await expect(page.getByRole("region", { name: "Why" })).toHaveCount(0);
  await act.settled(page);
});

test("Balance can be repeated, is claimed only where it holds, and leaves the modes apart", async ({ page, demo }) => {
  const orders = answers.card(page, "What each signal counts for").getByRole("row", { name: "Orders" }).locator(".bar");
  await answers.open(page, demo, "/scale?mode=linear");
  await find.button(page, "Day before").click();
  for (let round = 0; round < 2; round++) {
    await answers.drawn(page);
    await answers.link(page, "Balance").click();
    await expect(page.getByText("Balanced.")).toBeVisible();
    await expect(orders).toHaveText(/^5\d%$/);
    if (round > 0) break;
    await find.box(page, "View weight").fill("1");
    await page.keyboard.press("Enter");
    await expect(page.getByText("Balanced.")).toHaveCount(0);
  }
  await answers.open(page, demo, `/scale${new URL(page.url()).search}&category=${encodeURIComponent("Electronics > Laptops")}`);
  await expect(page.getByText("Orders make up")).toBeVisible();
  await expect(page.getByText("Balanced.")).toHaveCount(0);

  await page.goBack();
  await act.hydrated(page);
  await act.tab(page, "Compare");
  await expect(page.getByText(/^An order is worth 1, at a weight of/)).toBeVisible();
  expect(await answers.column(page, "LOG")).not.toEqual(await answers.column(page, "COUNT"));
});

test("a cheap product is lifted by its usual orders", async ({ page, server }) => {
  const orders = (count: number, rest: string): string => `2024-03-05 10:00:00,order,${rest}\n`.repeat(count);
  await server.importCsv("timestamp,type,product_id,price,quantity\n" + orders(2, "lamp,100,1") + orders(1, "tape,0.83,24"));
  await server.start();
  await shop.api(server, "PUT", "/api/v1/products", [{ product_id: "tape", price: 0.83 }]);
  await answers.open(page, server, "/why?product=tape");
  await expect(answers.card(page, "What would take it to").getByRole("cell")).toHaveText("of 24 at 0.830: 3");
});
