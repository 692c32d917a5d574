import type { Locator } from "@playwright/test";

import * as act from "../support/act";
import * as check from "../support/check";
import * as find from "../support/find";
import { expect, test } from "../support/fixtures";
import { ORDER, stock } from "../support/shop";

test.beforeEach(async ({ page, server }) => {
  await stock(server);
  await server.start();
  await act.open(page, server);
});

test("it opens on the latest day, with counts, and says which signals are missing", async ({ page, server }) => {
  await expect(page.getByRole("heading", { name: "Top 20 for Tue 5 Mar 2024" })).toBeVisible();
  await check.order(page, ORDER.log);
  await check.matchesScratch(page, server);
  await expect(find.row(page, "pen").locator(".count")).toHaveText(["8", "5", "5.00"]);
  await expect(page.getByText("No likes in this data")).toBeVisible();
  await expect(find.slider(page, "Like weight")).toHaveCount(0);
  await expect(page.getByText("Generated data")).toHaveCount(0);
  // A product's name is text.
  await expect(page.getByText("Pen <img src=x>")).toBeVisible();
});

test("the ranking is readable without WASM", async ({ browser, context, server }) => {
  const plain = await browser.newContext({ javaScriptEnabled: false, storageState: await context.storageState() });
  const page = await plain.newPage();
  await page.goto(`${server.url}/?mode=count`);
  await expect(find.rows(page)).toContainText(["Pen", "Desk lamp", "Corner sofa"]);
  await expect(find.choice(page, "COUNT")).toBeChecked();
  await plain.close();
});

test("rows move during a drag, which is one step of the history", async ({ page, server }) => {
  const steps = (): Promise<number> => page.evaluate(() => history.length);
  const [before, pen] = [await steps(), await find.row(page, "pen").elementHandle()];
  await act.grab(page, "View weight", 1);
  await check.order(page, ["pen", "lamp", "sofa"]);
  await page.mouse.up();
  await act.settled(page);

  expect(await pen?.evaluate((row) => row.isConnected)).toBe(true);
  await expect(find.row(page, "pen").getByRole("img", { name: "Up 2, from rank 3" })).toHaveText("▲ 2");
  await expect(find.box(page, "View weight")).toHaveValue("1");
  await check.matchesScratch(page, server);
  expect(await steps()).toBe(before + 1);

  await page.goBack();
  await check.order(page, ORDER.log);
  await expect(find.slider(page, "View weight")).toHaveValue("0.1");
});

test("modes survive back, forward and reload", async ({ page, server }) => {
  await act.choose(page, "LINEAR");
  await check.order(page, ORDER.linear);
  await act.choose(page, "COUNT");
  await check.order(page, ORDER.count);
  await page.goBack();
  await check.order(page, ORDER.linear);
  await page.goForward();
  await check.order(page, ORDER.count);
  await act.choose(page, "LINEAR");
  await page.reload();
  await act.hydrated(page);
  await expect(find.choice(page, "LINEAR")).toBeChecked();
  await check.order(page, ORDER.linear);
  await check.matchesScratch(page, server);
  await page.goBack();
  await check.order(page, ORDER.count);
});

test("two tabs keep their own drafts and scratch sets", async ({ page, context, server }) => {
  const other = await context.newPage();
  await act.open(other, server);
  await Promise.all([act.choose(page, "LINEAR"), act.choose(other, "COUNT")]);
  await check.order(page, ORDER.linear);
  await check.order(other, ORDER.count);
  await check.matchesScratch(page, server);
  await check.matchesScratch(other, server);
});

test("boxes take tiny and huge weights, and refuse bad ones with the cause", async ({ page, server }) => {
  await act.open(page, server, "/?like=0&cart=0");
  await act.type(page, "Order weight", "1e-7");
  await act.type(page, "View weight", "1000");
  expect((await find.board(page)).slice(0, 2)).toEqual([["pen", 8000], ["lamp", 6.2e-7]]);
  await expect(find.slider(page, "View weight")).toHaveValue("1000");
  await expect(page.locator(".slider .scale:visible")).toHaveText(["0 to 1000", "0 to 1e-6"]);
  await act.type(page, "Order weight", "0");

  const address = page.url();
  const causes = { "0": "must not all be zero", "1001": "from 0 to 1000", "0,5": "is not a number" };
  for (const [text, cause] of Object.entries(causes)) {
    await act.type(page, "View weight", text);
    await expect(page.getByRole("alert")).toContainText(cause);
    expect(page.url()).toBe(address);
    await check.order(page, ["pen"]);
  }
  await expect(page.locator(".dropped [data-product]")).toContainText(["was 1", "was 2"]);
  await find.button(page, "Reset").click();
  await check.order(page, ORDER.log);
  await expect(page.getByRole("alert")).toHaveCount(0);
});

test("the keyboard works, and a held key is one step of the history", async ({ page }) => {
  await find.slider(page, "View weight").focus();
  for (let repeat = 0; repeat < 5; repeat++) await page.keyboard.down("ArrowRight");
  await page.keyboard.up("ArrowRight");
  await expect(page).toHaveURL(/view=0\.15/);
  await page.goBack();
  await expect(find.box(page, "View weight")).toHaveValue("0.1");

  await find.box(page, "View weight").fill("0.2");
  await page.keyboard.press("Tab");
  await expect(page).toHaveURL(/view=0\.2&/);
  await expect(find.slider(page, "Order weight")).toBeFocused();

  await find.choice(page, "LOG").press("ArrowRight");
  await check.order(page, ORDER.count);
});

test("presets, dates and periods choose the board, and keep other parameters", async ({ page, server }) => {
  await act.open(page, server, "/?note=a%26b");
  await find.button(page, "Nightly batch").click();
  await check.order(page, ["lamp"]);
  await expect(page.getByText("Counts are for Mon 4 Mar 2024")).toBeVisible();
  await find.button(page, "Reset").click();

  await act.choose(page, "Hour");
  await page.getByRole("combobox", { name: "At" }).selectOption("10:00");
  await expect(page.getByRole("heading", { name: "Tue 5 Mar 2024, 10:00–10:59" })).toBeVisible();
  await check.order(page, ["sofa", "lamp"]);

  await act.choose(page, "Week");
  await find.button(page, "Day before").click();
  await check.order(page, ["lamp"]);
  await page.getByLabel("Date").fill("2024-01-01");
  await expect(page.getByText("Nothing scores here")).toBeVisible();
  await find.button(page, "Latest").click();
  await check.order(page, ORDER.log);
  expect(find.parameter(page, "note")).toBe("a&b");
});

test("a bad link names its fault", async ({ page, server }) => {
  await act.open(page, server, "/?date=2024-02-30&mode=cubic");
  await expect(page.getByRole("alert")).toContainText(["is not a mode", "is not a day of the calendar"]);
  await check.order(page, ORDER.log);

  await act.open(page, server, "/?ranking=nope");
  await expect(page.getByRole("alert")).toContainText("nope");
  await page.getByRole("link", { name: "Open the live ranking" }).click();
  await check.order(page, ORDER.log);
  await act.choose(page, "COUNT");
  await check.order(page, ORDER.count);
});

test("a date can be typed digit by digit", async ({ page }) => {
  await page.getByLabel("Date").focus();
  await page.keyboard.type("12152023", { delay: 80 });
  await expect(page.getByRole("heading", { name: "Fri 15 Dec 2023" })).toBeVisible();
});

test("a row slides from its old place, unless less motion is asked for", async ({ page }) => {
  /** How many rows below its place the leader starts, after a switch to `mode`. */
  const offset = async (mode: string): Promise<number> => {
    await act.choose(page, mode);
    return find.rows(page).first().evaluate((row) => {
      const slides = row.getAnimations();
      const from = row.getBoundingClientRect().top;
      for (const slide of document.getAnimations()) slide.finish();
      const { top, height } = row.getBoundingClientRect();
      return slides.length === 0 ? NaN : Math.round((from - top) / height);
    });
  };
  const browser = await page.context().newCDPSession(page);
  await browser.send("Animation.setPlaybackRate", { playbackRate: 0.0001 });
  expect(await offset("COUNT")).toBe(2);
  await page.emulateMedia({ reducedMotion: "reduce" });
  expect(await offset("LINEAR")).toBe(0);
});

for (const [links, start, first, second] of [["Check", "/report", "Backtest", "Tune"], ["Places", "/", "Live", "Settings"]] as const) {
  test(`after Back, Forward and a click among the ${links}, the address names what is on screen`, async ({ page, server }) => {
    const link = (name: string): Locator => page.getByRole("navigation", { name: links }).getByRole("link", { name, exact: true });
    const shows = async (name: string): Promise<void> => {
      await expect(link(name)).toHaveAttribute("aria-current", "page");
      await expect(page).toHaveURL(`${server.url}/${name.toLowerCase()}`);
    };
    await act.open(page, server, start);
    for (const name of [first, second]) {
      await link(name).click();
      await shows(name);
    }
    await page.goBack();
    await shows(first);
    await page.goForward();
    await shows(second);
    await link(first).click();
    await shows(first);
    await page.goBack();
    await shows(second);
  });
}

test("a page keeps one socket, whatever it shows", async ({ context, server }) => {
  const page = await context.newPage();
  const sockets: string[] = [];
  page.on("websocket", (socket) => sockets.push(socket.url()));
  await act.open(page, server, "/?mode=count");
  // More views come and go than a socket may have at once.
  for (let round = 0; round < 6; round++) {
    await page.getByRole("link", { name: "Live", exact: true }).click();
    await expect(page.locator("[data-part=Store] dd")).toHaveText("Working");
    await page.getByRole("link", { name: "Lab", exact: true }).click();
    await check.order(page, ORDER.count);
  }
  expect(sockets).toHaveLength(1);
});

test("a dated link to an hour board names its hour", async ({ page }) => {
  await act.choose(page, "Hour");
  await find.button(page, "Day before").click();
  await expect(page).toHaveURL(/date=2024-03-04&hour=12$/);
  await find.button(page, "Latest").click();
  await expect(page).toHaveURL(/\?period=hour$/);
});

test("a search starts on any tab, outlasts a slider, and is one step of the history", async ({ page }) => {
  await act.tab(page, "Compare");
  await page.getByRole("searchbox").pressSequentially("desk la");
  const why = page.getByRole("region", { name: "Why" });
  await expect(why.getByText("1 product matches")).toBeVisible();
  await act.drag(page, "View weight", 1);
  await expect(page.getByRole("searchbox")).toHaveValue("desk la");
  await expect(why.getByRole("row", { name: /^Desk lamp/ }).getByRole("cell")).toHaveText("2");
  await page.goBack();
  await page.goBack();
  await expect(page).toHaveURL(/compare$/);
  await expect(page.getByRole("searchbox")).toHaveValue("");
});
