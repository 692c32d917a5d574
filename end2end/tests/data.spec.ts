import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";

import * as act from "../support/act";
import * as check from "../support/check";
import * as find from "../support/find";
import { expect, test } from "../support/fixtures";
import { ROOT } from "../support/processes";
import { ORDER, stock } from "../support/shop";

test("an empty store says what to do, and the page opens on the first import", async ({ page, server }) => {
  await server.start();
  await act.open(page, server);
  await expect(page.getByText("There is nothing to rank yet")).toBeVisible();
  await check.accessible(page);
  await stock(server);
  await check.order(page, ORDER.log);
  await expect(find.slider(page, "Order weight")).toBeVisible();
});

test("an open page follows new events by itself, and keeps its draft", async ({ page, server }) => {
  await stock(server);
  await server.start();
  await act.open(page, server);
  await act.choose(page, "LINEAR");
  await server.importCsv("timestamp,type,product_id,price\n2024-03-06 08:00:00,order,piano,90000\n");
  await check.order(page, ["piano", ...ORDER.linear]);
  await expect(page.getByLabel("Date")).toHaveValue("2024-03-06");
  await check.matchesScratch(page, server);
});

test("orders without any price are counted in words", async ({ page, server }) => {
  await server.importCsv("timestamp,type,product_id\n" + "2024-03-05 10:00:00,order,cup\n".repeat(3));
  await server.start();
  await act.open(page, server);
  await expect(page.getByText("3 orders have no price")).toBeVisible();
});

interface Expected {
  date: string;
  period: string;
  formula: { weights?: Record<string, number> } & Record<string, unknown>;
  top: find.Board;
}

test("real orders give the expected top tens", async ({ page, server }) => {
  const folder = resolve(ROOT, "../shared/data");
  const orders = resolve(folder, "online-retail.csv.gz");
  test.skip(!existsSync(orders), `The real orders are not at ${orders}.`);
  const columns = ["timestamp=InvoiceDate", "product_id=StockCode", "price=UnitPrice", "quantity=Quantity", "name=Description", "user_id=CustomerID"];
  await server.run("import", orders, "--type", "order", ...columns.flatMap((column) => ["--map", column]));
  await server.start();

  const boards = JSON.parse(readFileSync(resolve(folder, "online-retail-traced.json"), "utf8")) as Expected[];
  expect(boards).toHaveLength(10);
  for (const { date, period, formula: { weights, ...fields }, top } of boards) {
    const values = Object.entries({ date, period, top: 10, ...fields, ...weights });
    const query = new URLSearchParams(values.map(([name, value]) => [name, String(value)]));
    await act.open(page, server, `/?${query.toString()}`);
    await check.order(page, top.map(([product]) => product));
    const scores = new Map(await find.board(page));
    for (const [product, score] of top) expect(Math.abs((scores.get(product) ?? 0) / score - 1)).toBeLessThan(1e-8);
    await check.matchesScratch(page, server);
  }
  await expect(page.getByText("No views in this data")).toBeVisible();
  await expect(page.getByText("cannot change the order")).toBeVisible();
  await check.accessible(page);
});
