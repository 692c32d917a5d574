import * as act from "../support/act";
import * as answers from "../support/answers";
import * as check from "../support/check";
import * as find from "../support/find";
import { expect, test } from "../support/fixtures";
import { ORDER, stock } from "../support/shop";

test("modes stand side by side, pointing follows a product, and any two formulas compare", async ({ page, server }) => {
  await stock(server);
  await server.start();
  await answers.open(page, server, "/compare?top=2");
  for (const [mode, order] of Object.entries(ORDER)) expect(await answers.column(page, mode.toUpperCase())).toEqual(order.slice(0, 2));
  await expect(answers.figure(page, "LINEAR and COUNT")).toHaveText("1 of 2");

  await page.locator('.joined li[data-product="lamp"]').first().hover();
  const lit = await page.locator(".joined :is(li, polyline)").evaluateAll((all) =>
    all.filter((one) => getComputedStyle(one).getPropertyValue("--lit") === "1").map((one) => one.dataset.product ?? "line"),
  );
  expect(lit).toEqual(["lamp", "line", "lamp", "line", "lamp"]);

  await find.choice(page, "Any two formulas").check();
  await find.choice(page, "COUNT").check();
  await expect.poll(() => answers.column(page, "Draft")).toEqual(["pen", "lamp"]);
  await page.getByLabel("First").selectOption("Preset Steady");
  await expect(answers.figure(page, "Preset Steady and Draft")).toHaveText("1 of 2");
  await page.reload();
  await expect(page.getByLabel("First")).toHaveValue("preset:Steady");
  expect(await answers.downloadCsv(page)).toContain("pen,Pen <img src=x>,,,1.0,3,0.8,1,4.3\n");
});

test("a swamped ranking says so, and Balance leaves weights that can be edited", async ({ page, server }) => {
  await stock(server);
  await server.start();
  await act.open(page, server, "/?mode=linear");
  await expect(page.getByText("Orders make up 99.99% of these scores; the view slider changes nothing")).toBeVisible();
  await answers.link(page, "Balance the weights").click();
  await answers.link(page, "Balance").click();
  await expect(page.getByText("Balanced.")).toBeVisible();
  await expect(answers.card(page, "What each signal counts for").getByRole("row", { name: "Orders" })).toContainText(/8[78]%/);

  const balanced = Number(await find.box(page, "Order weight").inputValue());
  expect(balanced).toBeLessThan(0.01);
  await find.slider(page, "Order weight").press("ArrowRight");
  await expect.poll(() => Number(find.parameter(page, "order")) / balanced).toBeGreaterThan(1);
  expect(Number(find.parameter(page, "order")) / balanced).toBeLessThan(1.2);
});

test("a rank is explained, and what it would take does take it there", async ({ page, server }) => {
  await stock(server);
  await server.start();
  await act.open(page, server, "/?repeats=all");
  await expect(find.slider(page, "View weight")).toHaveAttribute("aria-description", "The top 10 holds: above 0, up to 0.35");
  await expect(page.getByText("Half-life: 7.2 hours")).toBeVisible();
  await page.getByRole("searchbox").fill("PEN <");
  await expect(page.getByText("1 product matches")).toBeVisible();
  await page.getByRole("region", { name: "Why" }).getByRole("link", { name: "Pen <img src=x>" }).click();
  await expect(answers.figure(page, "Rank in the draft")).toHaveText("3");
  await expect(page.getByText("So 36 fake views would do it too.")).toBeVisible();
  await expect(answers.card(page, "Distinct shoppers")).toContainText("Not known");

  await answers.link(page, "Raise to 0.3501").click();
  await expect(answers.figure(page, "Rank in the draft")).toHaveText("2");
  await page.goBack();

  const view = (index: number): object => ({ type: "view", product_id: "pen", timestamp: "2024-03-05T13:00:00", user_id: index < 30 ? "bot" : `u${index}` });
  const data = Array.from({ length: 36 }, (_, index) => view(index));
  await page.request.post(`${server.url}/api/v1/events`, { data, headers: { Authorization: `Bearer ${server.key}` }, failOnStatusCode: true });
  await expect(async () => {
    await find.button(page, "Refresh").click();
    await expect(answers.figure(page, "Rank in the draft")).toHaveText("1", { timeout: 1000 });
  }).toPass();
  await expect(answers.card(page, "Distinct shoppers").getByRole("row", { name: "Views" }).getByRole("cell")).toHaveText(["44", "36", "7", "30"]);
});

test("a product is hidden from its row, can still be found, and is shown again", async ({ page, server }) => {
  await stock(server);
  await server.start();
  await act.open(page, server);
  for (const answer of ["Cancel", "Hide it"]) {
    await check.order(page, ORDER.log);
    await find.row(page, "sofa").hover();
    await find.button(page, "Hide").click();
    await find.button(page, answer).click();
  }
  await check.order(page, ["lamp", "pen"]);
  await answers.open(page, server, "/why?q=sofa");
  await page.getByRole("region", { name: "Why" }).getByRole("link", { name: "Corner sofa" }).click();
  await expect(page.getByText("This product is hidden")).toBeVisible();
  await find.button(page, "Show again").dblclick({ delay: 80 });
  await expect(answers.figure(page, "Rank in the draft")).toHaveText("2");
  await find.button(page, "Hide from every ranking").dblclick({ delay: 80 });
  await find.button(page, "Hide it").click();
  await expect(page.getByText("This product is hidden")).toBeVisible();
});

test("the Lab's backtest is the command's, and a tuned formula loads in one click", async ({ page, server }) => {
  await answers.stockOrders(server);
  await server.start();
  await answers.open(page, server, "/backtest?mode=count&carry=0.9");
  await expect(page.getByText("The draft predicts orders better")).toBeVisible();
  await page.getByLabel("Board").selectOption("At 12:00");
  const { capture } = JSON.parse(await server.run("backtest", "--at", "12", "--format", "json")) as { capture: number };
  await expect(answers.figure(page, "Live captures")).toHaveText(`${(capture * 100).toFixed(1)}%`);

  await act.tab(page, "Check", "Tune");
  await find.button(page, "Find a better formula").click();
  await answers.link(page, "Load as the draft").click();
  const { formula } = JSON.parse(await server.run("tune", "--format", "json")) as { formula: { mode: string; carry: number } };
  await expect(find.box(page, "Carry-over")).toHaveValue(String(formula.carry));
  await expect(find.choice(page, formula.mode.toUpperCase())).toBeChecked();

  const headers = { Authorization: `Bearer ${server.key}` };
  await page.request.post(`${server.url}/api/v1/formulas`, { data: { formula, base_version: 1 }, headers, failOnStatusCode: true });
  await answers.open(page, server, "/tune?run=1");
  await expect(page.getByText("Nothing is recommended")).toBeVisible();
  await expect(answers.link(page, "Load as the draft")).toHaveCount(0);
});

test("a search shows its progress and can be cancelled", async ({ page, server }) => {
  await server.run("generate", "--products", "8000", "--days", "120");
  await server.start();
  await answers.open(page, server, "/tune?k=100");
  await find.button(page, "Find a better formula").click();
  await expect(page.getByRole("progressbar")).toBeVisible();
  await find.button(page, "Cancel").click();
  await answers.drawn(page);
  await expect(page.getByRole("progressbar")).toHaveCount(0);
  await expect(page.getByText("Tuning tries modes")).toBeVisible();
});

test("a saved report never changes, and a colleague opens a named draft", async ({ page, server, expectedErrors }) => {
  expectedErrors.push(/^Failed to load resource: .* 409/);
  await stock(server);
  const viewerKey = (await server.run("key", "add", "mina", "--role", "viewer")).trim();
  await server.start();
  await answers.open(page, server, "/report?mode=linear");
  await page.getByLabel("Report name").fill("봄 <b>review</b> & more");
  await find.button(page, "Save report").click();
  await expect(page.getByText("& more” is saved.")).toBeVisible();
  await answers.link(page, "Saved reports").click();
  for (const name of ["Revenue first", "Revenue first", "Spare"]) {
    const isTaken = (await page.getByRole("row", { name }).count()) > 0;
    await answers.saveDraft(page, name);
    await expect(isTaken ? page.getByText("There is a draft called") : page.getByRole("row", { name })).toBeVisible();
  }
  await page.keyboard.press("Escape");
  await page.getByRole("row", { name: "Spare" }).getByRole("button", { name: "Delete" }).click();
  await find.button(page, "Delete it").click();
  await expect(answers.link(page, "Spare")).toHaveCount(0);

  await answers.link(page, "봄 <b>review</b> & more").click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("봄 <b>review</b> & more");
  await expect(page.getByRole("table", { name: "The draft’s top" }).getByRole("rowheader")).toContainText(["Corner sofa", "Desk lamp", "Pen"]);
  await expect(page.locator(".bar i").first()).toBeVisible();
  await check.accessible(page);
  const saved = await page.locator("main").innerHTML();
  await server.importCsv("timestamp,type,product_id,price\n2024-03-05 08:00:00,order,piano,90000\n", "--overlap", "add");
  await server.stop();
  await server.start();
  await page.reload();
  expect(await page.locator("main").innerHTML()).toBe(saved);

  await page.context().clearCookies();
  await act.signIn(page, server, viewerKey);
  await answers.open(page, server, "/saved");
  await expect(page.getByRole("button", { name: /Save|Delete/ })).toHaveCount(0);
  await find.button(page, "Drafts").click();
  await page.getByRole("list", { name: "Saved drafts" }).getByRole("link", { name: "Revenue first" }).click();
  await check.order(page, ["piano", ...ORDER.linear]);
  await expect(page.locator(".hide")).toHaveCount(0);
  expect(await answers.downloadCsv(page)).toMatch(/^\ufeffproduct_id,.*\npiano,/);
});

test("daily totals say where hours are needed, and a bad setting is named", async ({ page, server }) => {
  await server.importCsv("date,product_id,view_count,like_count,sales_count\n2024-03-04,a,5,1,2\n2024-03-05,a,5,1,3\n");
  await server.start();
  for (const [address, words] of [
    ["/carry-over", "These data have no hours"],
    ["/backtest?at=9", "which have no hours"],
    ["/backtest?k=7", "“7” is not one of the choices for k"],
    ["/tune", "at least 14 days"],
    ["/why?product=b", "There is no such product"],
    ["/compare?date=2020-01-01", "Nothing scores here"],
    ["/scale?category=None", "Nothing scores here"],
    ["/report?date=2020-01-01", "There is no backtest"],
  ] as const) {
    await answers.open(page, server, address);
    await expect(page.getByText(words)).toBeVisible();
  }
});
