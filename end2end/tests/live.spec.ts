import * as act from "../support/act";
import * as find from "../support/find";
import { expect, test } from "../support/fixtures";
import * as shop from "../support/production";
import { ORDER } from "../support/shop";

test("the demo's live board moves, and its period is in the address", async ({ page, demo }) => {
  await act.open(page, demo, "/live");
  const opening = await shop.standings(page);
  expect(opening).toHaveLength(20);
  await expect.poll(() => shop.standings(page)).not.toEqual(opening);
  await expect(page.locator("[data-figure=rate]")).toHaveText(/[1-9]/);
  await expect(page.locator("[data-figure=lag]")).toHaveText(/^\d+\.\d\d s$/);
  await find.choice(page, "Week").check();
  await expect(page.getByRole("heading", { name: "the 7 days to" })).toBeVisible();
  await page.reload();
  await expect(find.choice(page, "Week")).toBeChecked();
  await act.go(page, "Data", "Feeds");
  await expect(page.locator("[data-feed=view] dd")).toHaveText(/^\d s ago$/);
});

test("the live page names a quiet feed and a lost Redis, and keeps its board", async ({ page, server }) => {
  await shop.openShop(server);
  await shop.send(server, 200, { type: "like", product_id: "lamp", timestamp: `${shop.shopTime(-30)}:00` });
  await act.open(page, server, "/live");
  await expect(page.getByText("has gone quiet")).toHaveText(/^The feed of likes/);
  await act.go(page, "Data", "Feeds");
  await expect(page.locator("[data-feed] dd")).toHaveText(["None yet", /^Quiet for 3\d min$/, "None yet", /s ago$/]);
  await act.go(page, "Live");
  await shop.send(server, 1, { type: "like", product_id: "lamp" });
  await expect(page.getByText("has gone quiet")).toHaveCount(0);
  await expect(page.getByText("Read from Redis")).toBeVisible();

  await server.redis.stop();
  await expect(page.locator("[data-part=Redis] dd")).toHaveText("Not answering");
  await expect(page.getByText("Read from the store")).toBeVisible();
  expect(shop.ids(await shop.standings(page))).toEqual(ORDER.log);
});

test("an instance that runs only the Lab shows the live board too", async ({ page, server }) => {
  await shop.openShop(server);
  const board = await shop.served(server);
  await server.stop();
  await server.start(["--role", "lab"]);
  await act.open(page, server, "/live");
  expect(await shop.standings(page)).toEqual(board);
});

test("a product is hidden from its row or by its id, and shown again", async ({ page, server }) => {
  await shop.openShop(server);
  const board = await shop.served(server);
  await act.open(page, server, "/live");
  await find.button(page, "Hide sofa").click();
  await find.button(page, "Cancel").click();
  await find.button(page, "Hide Desk <b>lamp</b>").click();
  await find.button(page, "Hide it").click();
  await expect.poll(() => shop.standings(page)).toEqual(board.slice(1));

  await act.go(page, "Data", "Hides and voids");
  for (const [id, outcome] of Object.entries({ " pen ": /^Product pen is hidden\.$/, sofaa: /check its spelling/ })) {
    await page.getByLabel("Product id").fill(id);
    await find.button(page, "Hide").click();
    await expect(page.getByText(outcome)).toBeVisible();
  }
  await shop.serves(server, board.slice(1, 2));
  await find.button(page, "Show again: pen").click();
  await find.button(page, "Show again: Desk <b>lamp</b>").click();
  await shop.serves(server, board);
});

test("a void takes back exactly its range in shop time, and is reversed", async ({ page, server, expectedErrors }) => {
  expectedErrors.push(/^Failed to load resource: .* 4\d\d/);
  await shop.openShop(server);
  const bot = { type: "order", price: 100, product_id: "pen", user_id: "bot-7" };
  const opening = await shop.served(server);
  await shop.send(server, 2, { ...bot, timestamp: `${shop.shopTime(-90)}:00` });
  await expect.poll(() => shop.served(server)).not.toEqual(opening);
  const clean = await shop.served(server);
  await shop.send(server, 300, { ...bot, timestamp: `${shop.shopTime(-10)}:00` });
  await expect.poll(async () => shop.ids(await shop.served(server))[0]).toBe("pen");
  const skewed = await shop.served(server);

  await act.open(page, server, "/incidents");
  await page.getByLabel("From").fill(shop.shopTime(-20));
  await page.getByLabel("Note").fill("Order bot");
  await find.button(page, "Void events").click();
  await expect(page.getByRole("alert")).toHaveText("User or product: give at least one of them.");
  await page.getByLabel("User", { exact: true }).fill("bot-7");
  await find.button(page, "Void events").click();
  await expect(page.getByRole("row", { name: /^User bot-7 .* Order bot 300 admin/ })).toBeVisible();
  await shop.serves(server, clean);

  await find.button(page, "Reverse the void of user bot-7").click();
  await expect(page.getByText("No void is in force.")).toBeVisible();
  await shop.serves(server, skewed);
  await act.go(page, "Live", "History");
  await expect(page.getByRole("row")).toContainText(["Reversed the void of user bot-7", "Voided the events of user bot-7"]);
});

test("a void whose end lies ahead is ended now, and keeps what it took back", async ({ page, server }) => {
  await shop.openShop(server);
  const bot = { type: "order", price: 100, product_id: "pen", user_id: "bot-7" };
  const clean = await shop.served(server);
  await shop.send(server, 300, { ...bot, timestamp: `${shop.shopTime(-10)}:00` });
  const from = new Date(Date.now() - 3_600_000);
  await shop.api(server, "POST", "/api/v1/voids", { user_id: "bot-7", from, to: "2190-01-01T00:00:00Z" });
  await shop.api(server, "POST", "/api/v1/voids", { user_id: "over", from, to: new Date(Date.now() - 60_000) });

  await act.open(page, server, "/incidents");
  const end = page.getByRole("button", { name: "End now" });
  await expect(end).toHaveAccessibleName("End now: the void of user bot-7");
  await end.click();
  await expect(page.getByText("The void has ended.")).toBeVisible();
  await expect(end).toHaveCount(0);
  await expect(page.getByRole("row", { name: /^User bot-7/ })).not.toContainText("2190");
  await shop.serves(server, clean);
  await shop.send(server, 300, bot);
  await expect.poll(async () => shop.ids(await shop.served(server))[0]).toBe("pen");
  await act.go(page, "Live", "History");
  await expect(page.getByRole("row", { name: "Ended the void of user bot-7" })).toBeVisible();
});

test("the live page says when the store takes no writes, until it does", async ({ page, server }) => {
  await shop.openShop(server);
  await act.open(page, server, "/live");
  const lock = server.sql("BEGIN IMMEDIATE", 15);
  await expect(page.getByText("The store takes no writes")).toBeVisible();
  await expect(page.locator("[data-part=Store] dd")).toHaveText("Not working");
  await lock;
  await expect(page.locator("[data-part=Store] dd")).toHaveText("Working");
  await expect(page.getByText("The store takes no writes")).toHaveCount(0);
});

test("the live page tells a Redis that holds another program's boards from one that is down", async ({ page, server }) => {
  await server.redis.add(`ranking:all:${shop.shopTime(0).slice(0, 10).replaceAll("-", "")}`, "theirs");
  await shop.openShop(server);
  await act.open(page, server, "/live");
  await expect(page.getByText("Boards are not being written to Redis")).toBeVisible();
  await expect(page.locator("[data-part=Redis] dd")).toHaveText("Not kept current");
});

test("the void form starts afresh, and an overlap is not blamed on the id", async ({ page, server }) => {
  await shop.openShop(server);
  await shop.send(server, 3, { type: "cart", product_id: "pen", user_id: "bot-7", timestamp: `${shop.shopTime(-10)}:00` });
  await act.open(page, server, "/incidents");
  for (const outcome of ["Voided 3 events", "Another void already covers"]) {
    await page.getByLabel("User", { exact: true }).fill("bot-7");
    await page.getByLabel("From").fill(shop.shopTime(-20));
    await page.getByLabel("Until").fill(shop.shopTime(-5));
    await find.button(page, "Void events").click();
    await expect(page.getByText(outcome)).toBeVisible();
    await expect(page.getByLabel("Until")).toHaveValue("");
    expect(await page.getByLabel("From").inputValue() < shop.shopTime(-50)).toBe(true);
  }
});

test("a ranking is started from Live, and the Lab's link outlives it", async ({ page, server }) => {
  await shop.openShop(server);
  await act.open(page, server, "/live");
  await find.button(page, "New ranking…").click();
  await page.getByLabel("Name").fill("steady");
  await page.getByLabel("Start from").selectOption("Best sellers");
  await find.button(page, "Start it, and open it in the Lab").click();
  await expect.poll(() => find.products(page)).toEqual(ORDER.count);
  await act.choose(page, "LINEAR");

  await act.go(page, "Live", "History");
  await page.getByRole("combobox", { name: "Ranking" }).selectOption("steady");
  await find.button(page, "Remove this ranking").click();
  await find.button(page, "Remove it").click();
  await expect(page.getByRole("link", { name: "Lab", exact: true })).not.toHaveAttribute("href", /steady/);
  await act.go(page, "Lab");
  await expect.poll(() => find.products(page)).toEqual(ORDER.linear);
});
