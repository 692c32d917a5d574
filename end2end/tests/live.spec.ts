import * as act from "../support/act";
import * as check from "../support/check";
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
  await expect(page.locator("[data-feed=view] dd")).toHaveText(/^\d s ago$/);
  await find.choice(page, "Week").check();
  await expect(page.getByRole("heading", { name: "the 7 days to" })).toBeVisible();
  await page.reload();
  await expect(find.choice(page, "Week")).toBeChecked();
});

test("the live page names a quiet feed and a lost Redis, and keeps its board", async ({ page, server }) => {
  await shop.openShop(server);
  await shop.send(server, 200, { type: "like", product_id: "lamp", timestamp: `${shop.shopTime(-30)}:00` });
  await act.open(page, server, "/live");
  await expect(page.getByText("has gone quiet")).toHaveText(/^The feed of likes/);
  await expect(page.locator("[data-feed] dd")).toHaveText(["None yet", /^Quiet for 3\d min$/, "None yet", /s ago$/]);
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

  await page.getByRole("link", { name: "Incidents" }).click();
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
  const bot = { type: "cart", product_id: "pen", user_id: "bot-7" };
  const opening = await shop.served(server);
  await shop.send(server, 2, { ...bot, timestamp: `${shop.shopTime(-90)}:00` });
  await expect.poll(() => shop.served(server)).not.toEqual(opening);
  const clean = await shop.served(server);
  await shop.send(server, 300, { ...bot, timestamp: `${shop.shopTime(-10)}:00` });
  await expect.poll(async () => shop.ids(await shop.served(server))[0]).toBe("pen");
  const skewed = await shop.served(server);

  await act.open(page, server, "/incidents");
  await page.getByLabel("From").fill(shop.shopTime(-20));
  await page.getByLabel("Note").fill("Cart bot");
  await find.button(page, "Void events").click();
  await expect(page.getByRole("alert")).toHaveText("User or product: give at least one of them.");
  await page.getByLabel("User", { exact: true }).fill("bot-7");
  await find.button(page, "Void events").click();
  await expect(page.getByRole("row", { name: /^User bot-7 .* Cart bot 300 admin/ })).toBeVisible();
  await shop.serves(server, clean);

  await find.button(page, "Reverse the void of user bot-7").click();
  await expect(page.getByText("No void is in force.")).toBeVisible();
  await shop.serves(server, skewed);
  await page.getByRole("link", { name: "History" }).click();
  await expect(page.getByRole("row")).toContainText(["Reversed the void of user bot-7", "Voided the events of user bot-7"]);
});

test("a void whose end lies ahead is ended now, and keeps what it took back", async ({ page, server }) => {
  await shop.openShop(server);
  const bot = { type: "cart", product_id: "pen", user_id: "bot-7" };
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
  await page.getByRole("link", { name: "History" }).click();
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

test("the production pages are accessible and fit, wide and narrow, light and dark", async ({ page, server }, { outputDir }) => {
  test.slow();
  await server.start(["--demo"]);
  const [first, second] = shop.ids(await shop.served(server));
  await shop.api(server, "POST", "/api/v1/formulas", { formula: { carry: 0.4, weights: { cart: 0.5 } }, base_version: 1, note: "Steadier mornings" });
  await shop.api(server, "PUT", `/api/v1/hidden/${first}`);
  await shop.api(server, "POST", "/api/v1/voids", { product_id: second, from: new Date(Date.now() - 60_000), to: "2190-01-01T00:00:00Z", note: "A faulty feed" });
  for (const [name, path] of Object.entries({ publish: "/?mode=linear", live: "/live", history: "/history", incidents: "/incidents" })) {
    await act.open(page, server, path);
    if (name === "publish") await shop.review(page);
    for (const colorScheme of ["light", "dark"] as const) {
      for (const width of [1440, 390]) {
        await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
        await page.setViewportSize({ width, height: 900 });
        await page.screenshot({ path: `${outputDir}/${name}-${width}-${colorScheme}.png` });
        await check.fitsItsWidth(page);
        if ((width === 1440) === (colorScheme === "light")) await check.accessible(page);
      }
    }
  }
});
