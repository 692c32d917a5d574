import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";

import type { Locator, Page } from "@playwright/test";

import * as act from "../support/act";
import * as check from "../support/check";
import * as find from "../support/find";
import { expect, test } from "../support/fixtures";
import { ROOT } from "../support/processes";
import { ORDER, stock } from "../support/shop";

const list = (page: Page, name: string): Locator => page.getByRole("combobox", { name, exact: true });
const samples = (page: Page): Locator => page.getByRole("table", { name: "Sample rows" }).locator("tbody tr");
const outcome = (page: Page): Locator => page.getByRole("status", { name: "Outcome" });
const report = (page: Page): Locator => page.getByRole("region", { name: "Import report" });

async function choose(page: Page, content: string | Buffer): Promise<void> {
  await page.getByLabel("File to import").setInputFiles({ name: "export.csv", mimeType: "text/csv", buffer: Buffer.from(content) });
}

async function drop(page: Page, content: string): Promise<void> {
  const dataTransfer = await page.evaluateHandle((text) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([text], "dropped.csv"));
    return transfer;
  }, content);
  await page.locator(".drop-zone").dispatchEvent("drop", { dataTransfer });
}

test("real orders go from an empty store to their top ten, and postage is hidden from the report", async ({ page, server }) => {
  const folder = resolve(ROOT, "../shared/data");
  const orders = resolve(folder, "online-retail.csv.gz");
  test.skip(!existsSync(orders), `The real orders are not at ${orders}.`);
  const boards = JSON.parse(readFileSync(resolve(folder, "online-retail-traced.json"), "utf8")) as { top: find.Board }[];
  const top = (boards[1]?.top ?? []).map(([product]) => product);
  expect(top).toContain("POST");

  await server.start();
  await act.open(page, server);
  await page.getByLabel("File to import").setInputFiles(orders);
  await expect(list(page, "Column StockCode")).toHaveValue("product_id");
  await expect(samples(page).first()).toContainText("WHITE HANGING HEART");
  await expect(outcome(page)).toContainText("1 December 2010 to 31 August 2011", { timeout: 60_000 });
  await find.button(page, "Import").dblclick({ delay: 80 });

  await expect(report(page)).toContainText("Line 299985: the price is negative", { timeout: 60_000 });
  await expect(report(page)).toContainText("1,797 rows ignored");
  await expect.poll(async () => (await find.products(page)).slice(0, 10)).toEqual(top);
  await check.accessible(page);
  for (const fee of ["Hide POSTAGE", "Hide DOTCOM POSTAGE"]) {
    await find.button(page, fee).click();
    await expect(find.button(page, fee)).toBeHidden();
  }
  await expect.poll(async () => (await find.products(page)).slice(0, 8)).toEqual(top.filter((id) => !["POST", "DOT"].includes(id)));
  await find.button(page, "Try it").click();
  await expect(find.box(page, "Carry-over")).toHaveValue("0.9");
  await find.button(page, "Close").click();
  await expect(report(page)).toBeHidden();
});

test("guesses are corrected, questions answered and the zone chosen before anything counts", async ({ page, server }) => {
  await server.start([], { RANKING_LAB_TIMEZONE: undefined });
  await act.open(page, server, "/import");
  await drop(page, "when;event;thing;name\n03/04/2024 20:00 UTC;pv;a;<img src=x>\n03/04/2024 21:00 UTC;heart;b;Vase\n");
  await expect(page.getByText("No column looks like the product id")).toBeVisible();
  await expect(find.button(page, "Import")).toBeDisabled();
  await list(page, "Column thing").selectOption("Product id");
  await expect(page.getByText("could be day first or month first")).toBeVisible();
  await find.button(page, "Day first").click();
  await expect(samples(page).last()).toContainText("Ignored");
  await list(page, "Event heart").selectOption("Like");
  await list(page, "Shop’s time zone").selectOption("Asia/Seoul");
  await expect(samples(page).first()).toContainText("2024-04-04, 05:00");

  await page.reload();
  await expect(list(page, "Event heart")).toHaveValue("like");
  await expect(samples(page).first()).toContainText("<img src=x>");
  await check.accessible(page);
  await page.setViewportSize({ width: 390, height: 800 });
  await check.fitsItsWidth(page);
  await find.button(page, "Import").click();
  await check.order(page, ["b", "a"]);
  expect(find.parameter(page, "date")).toBe("2024-04-04");
  await expect(server.run("rank")).rejects.toThrow("follow Asia/Seoul");
});

test("an overlap is asked about, tried on the top 20, cancelled, imported and undone", async ({ page, server }) => {
  const file = "date,sku,price\n2024-03-05,piano,90000\n";
  await stock(server);
  await server.start();
  await act.open(page, server, "/import");
  await choose(page, file);
  for (const decision of ["Cancel", "Make it count"]) {
    await find.button(page, "Import").click();
    await expect(page.getByText("it has 1 order there, and the store has 9 orders")).toBeVisible();
    await find.button(page, "Replace").click();
    const effect = page.getByRole("table", { name: "Effect on the top 20" });
    await expect(effect.getByRole("row", { name: "piano" })).toContainText("new");
    await expect(effect.getByRole("row", { name: "sofa" })).toContainText("was 2");
    expect(await server.run("rank")).not.toContain("piano");
    await check.accessible(page);
    await find.button(page, decision).click();
  }
  await check.order(page, ["piano", "pen", "lamp"]);
  await expect(report(page)).toBeVisible();
  const reported = `/${new URL(page.url()).search}`;

  await act.go(page, "Data");
  await choose(page, file);
  await find.button(page, "Import").click();
  await expect(page.getByRole("alert")).toContainText("already imported");
  await page.getByRole("link", { name: "Choose another file" }).click();
  await page.getByRole("row", { name: "export.csv" }).getByRole("button", { name: "Undo" }).click();
  await find.button(page, "Yes, take it out").dblclick({ delay: 80 });
  await expect(page.getByRole("row", { name: "export.csv" })).toBeHidden();
  await act.open(page, server, reported);
  await check.order(page, ORDER.log);
  await expect(report(page)).toBeHidden();
});

test("a long import shows progress, and cancelling it changes nothing", async ({ page, server }) => {
  await stock(server);
  await server.start();
  await act.open(page, server, "/import");
  await choose(page, "date,event,sku\n" + "6 Mar 2024,view,a\n".repeat(2_000_000));
  await find.button(page, "Import").click();
  await expect(page.getByRole("progressbar", { name: "Importing" })).toBeVisible();
  await find.button(page, "Cancel").click();
  await expect(find.button(page, "Import")).toBeEnabled();
  expect(await server.run("imports")).not.toContain("export.csv");
});

test("a file in another encoding, or with too many bad rows, says so and stays out", async ({ page, server }) => {
  await server.start();
  await act.open(page, server, "/import");
  await choose(page, Buffer.from("date,sku,name,price\n2024-03-05,a,\xb8\xd3\xb1\xd7,5\n2024-03-05,b,Vase,free\n", "latin1"));
  await expect(page.getByText("Line 2 is not UTF-8 text")).toBeVisible();
  await list(page, "Read it as").selectOption("Korean (CP949)");
  await expect(samples(page).first()).toContainText("머그");
  await expect(page.getByRole("alert")).toContainText('line 3: the unit price "free" is not a number');
  expect(await server.run("imports")).not.toContain("export.csv");
});

test("where orders name variants of what is viewed, they can be linked", async ({ page, server }) => {
  await server.start();
  await act.open(page, server, "/import");
  await choose(page, "date,event,sku,name,price\n2024-03-05,view,1,Mug,\n2024-03-05,order,1-red,Mug,5\n");
  await find.button(page, "Import").click();
  await check.order(page, ["1-red", "1"]);
  await find.button(page, "Link them as variants").dblclick({ delay: 80 });
  await check.order(page, ["1"]);
});

test("the page leads with the outcome, and statuses, rates and unused columns can be changed", async ({ page, server }) => {
  const header = "order_id,date,status,sku,qty,price,colour,note\n";
  await server.start();
  await act.open(page, server, "/import");
  await choose(page, `${header}1,2024-04-03,paid,a,2,$10,red,x\n2,2024-04-30,cancelled,b,1,$50,blue,y\n3,2024-04-30,parked,c,1,¥1000,red,z\n`);
  await expect(find.button(page, "Import")).toBeDisabled();
  await check.accessible(page);
  await page.getByLabel("1 JPY in USD").fill("0.01");
  await page.getByLabel("1 JPY in USD").press("Enter");
  await expect(page.getByText("there is no rate")).toBeHidden();
  await find.button(page, "A sale").click();
  await expect(outcome(page)).toHaveText("2 orders of 2 products, 30.00 USD, 3 to 30 April 2024; 1 cancelled line left out");
  await list(page, "Status cancelled").selectOption("A sale");
  await expect(outcome(page)).toHaveText("3 orders of 3 products, 80.00 USD, 3 to 30 April 2024");

  await expect(list(page, "Column colour")).toBeHidden();
  await find.button(page, "Show 2 unused columns").click();
  await list(page, "Column colour").selectOption("Product attribute");
  await expect(find.button(page, "Hide 1 unused column")).toBeVisible();
  await find.button(page, "Import").click();
  await expect(report(page)).toContainText("3 orders");

  await act.open(page, server, "/import");
  await choose(page, `${header}4,2024-05-01,parked,a,1,$10,red,x\n`);
  await expect(outcome(page)).toHaveText("1 order of 1 product, 10.00 USD, 1 May 2024");
  await expect(list(page, "Column colour")).toHaveValue("attribute");
  await find.button(page, "Guess afresh").click();
  await expect(page.getByText("is not a known one")).toBeVisible();
});

test("an event code from far down the file can be mapped", async ({ page, server }) => {
  await server.start();
  await act.open(page, server, "/import");
  await choose(page, `date,event,sku\n${"2024-03-05,page_view,\n".repeat(5200)}2024-03-05,77,a\n`);
  await list(page, "Event 77").selectOption("Like");
  await find.button(page, "Import").click();
  await check.order(page, ["a"]);
});

test("a correction that does not reach the server is not shown as made", async ({ page, server, expectedErrors }) => {
  expectedErrors.push(/ERR_FAILED/);
  await server.start();
  await act.open(page, server, "/import");
  await choose(page, "date,sku,price\n2024-03-05,a,5\n");
  await expect(outcome(page)).toContainText("1 order");
  await page.route("**/fn/edit/change", (route) => route.abort(), { times: 1 });
  await list(page, "Column price").selectOption("Quantity");
  await expect(page.getByRole("alert")).toBeVisible();
  await expect(list(page, "Column price")).toHaveValue("price");
  await list(page, "Dates").selectOption("Year first");
  await expect(page.locator(".import-review")).toHaveAttribute("aria-busy", "false");
  await expect(list(page, "Column price")).toHaveValue("price");
});

test.describe("in Seoul", () => {
  test.use({ timezoneId: "Asia/Seoul" });

  test("a catalog is reported and keeps the browser's zone, until it is undone", async ({ page, server }) => {
    await server.start([], { RANKING_LAB_TIMEZONE: undefined });
    await act.open(page, server, "/import");
    await choose(page, "sku,name,stock\na,Mug,3\nb,Vase,0\n");
    await expect(list(page, "Shop’s time zone")).toHaveValue("Asia/Seoul");
    await find.button(page, "Import").click();
    await expect(report(page)).toContainText("A catalog of 2 products, 1 unavailable");
    await choose(page, "date,event,sku\n2024-03-05,view,a\n");
    await expect(page.getByText("Days follow the shop’s time zone, Asia/Seoul")).toBeVisible();

    await page.getByRole("link", { name: "Choose another file" }).click();
    await find.button(page, "Undo").click();
    await find.button(page, "Yes, take it out").click();
    await expect(find.button(page, "Undo")).toBeHidden();
    await choose(page, "date,event,sku\n2024-03-05,view,a\n");
    await expect(list(page, "Shop’s time zone")).toBeVisible();
  });
});
