import * as act from "../support/act";
import * as check from "../support/check";
import * as find from "../support/find";
import { expect, test } from "../support/fixtures";
import * as shop from "../support/production";
import { ORDER, stock } from "../support/shop";

/** Chromium logs the answer to a change that the server turns down. */
const TURNED_DOWN = /^Failed to load resource: .* 4\d\d/;

test("what was previewed is what Redis and the API serve", async ({ page, server }) => {
  await shop.openShop(server);
  await act.open(page, server, "/?mode=linear");
  await check.order(page, ORDER.linear);
  const previewed = await find.board(page);

  // The review is of the whole shop today, whatever is being looked at.
  await act.open(page, server, "/?mode=linear&gender=female&date=2024-03-05");
  const dialog = await shop.review(page);
  await expect(dialog.getByRole("listitem")).toHaveText(["Mode changes from LOG to LINEAR"]);
  await expect(dialog.getByRole("definition")).toHaveText(["0", "0", "1", "1", "1"]);
  await expect(dialog.getByText("Desk <b>lamp</b>")).toBeVisible();
  await expect(dialog.getByRole("link", { name: "Open the report" })).toHaveAttribute("href", /^\/report\?mode=linear/);
  expect(await shop.standings(page)).toEqual(previewed);
  const staging = await dialog.getByLabel("Staging link").inputValue();
  expect(await shop.served(server, staging.replace(server.url, ""))).toEqual(previewed);
  expect(shop.ids(await shop.served(server))).toEqual(ORDER.log);

  await dialog.getByLabel("Note").fill("Revenue <i>first</i>");
  await find.button(page, "Publish version 2").click();
  await expect(dialog.getByText("Version 2 of “all” is live.").filter({ visible: true })).toBeVisible();
  await shop.serves(server, previewed);
  await expect(page.getByText("Same as live (version 2)")).toBeAttached();

  await dialog.getByRole("link", { name: "See the history" }).click();
  await expect(shop.version(page, 2)).toContainText(/Live.*admin · .*, 1[23]:\d\d.*Revenue <i>first<\/i>Mode changes from LOG to LINEAR/);
  await shop.version(page, 1).getByRole("link", { name: "Open in the Lab" }).click();
  await check.order(page, ORDER.log);
});

test("a shop with no events today is reviewed on its latest day", async ({ page, server }) => {
  await stock(server);
  await server.start();
  await act.open(page, server);
  const dialog = await shop.review(page);
  await expect(dialog.getByText("Today has no events yet, so this is the whole shop on Tue 5 Mar 2024")).toBeVisible();
  await expect(dialog.getByText("Its day ranking will be empty until events arrive.")).toBeVisible();
  await expect(find.button(page, "Publish version 2")).toBeDisabled();
  await dialog.getByLabel("Note").fill("Half a thought");
  await page.keyboard.press("Escape");
  await expect(dialog).toHaveCount(0);
  await expect(find.button(page, "Publish…")).toBeFocused();
  await shop.review(page);
  await expect(dialog.getByLabel("Note")).toHaveValue("Half a thought");
});

test("the dialog, Live and History all tell of a running test", async ({ page, server }) => {
  await shop.openShop(server);
  await shop.startExperiment(server, { name: "spring", traffic: 80 });
  for (const path of ["/live", "/history", "/?mode=count"]) {
    await act.open(page, server, path);
    if (path.includes("?")) await shop.review(page);
    await expect(page.getByText("The A/B test “spring” is running on 80% of known shoppers.")).toBeVisible();
  }
  await expect(page.getByText("Only shoppers outside the test see it at once.")).toBeVisible();
  await expect(page.getByText("will be empty")).toHaveCount(0);
});

test("of two people publishing at once, the second is told and overwrites nothing", async ({ page, browser, server, expectedErrors }) => {
  expectedErrors.push(TURNED_DOWN);
  await shop.openShop(server);
  const other = await (await browser.newContext()).newPage();
  await act.signIn(other, server, await shop.addKey(server, "merchandising", "editor"));
  await act.open(other, server, "/?mode=linear");
  await shop.review(other);

  // This page's request is held, so that it is sent before the other's and arrives after it.
  let release = (): void => {};
  const held = new Promise<void>((resolve) => (release = resolve));
  await page.route("**/fn/edit/change", (route) => held.then(() => route.continue()));
  await act.open(page, server, "/?mode=count");
  const dialog = await shop.review(page);
  await dialog.getByLabel("Note").fill("Attention");
  await find.button(page, "Publish version 2").click();
  await find.button(other, "Publish version 2").click();
  await expect(other.getByText("Version 2 of “all” is live.").filter({ visible: true })).toBeVisible();
  await other.context().close();
  release();

  await expect(dialog.getByText("merchandising published version 2 while you were here")).toBeVisible();
  await expect(dialog.getByText("Mode changes from LINEAR to COUNT")).toBeVisible();
  await expect(find.button(page, "Publish version 3")).toBeDisabled();
  expect(shop.ids(await shop.served(server))).toEqual(ORDER.linear);

  await find.button(page, "Go on from version 2").click();
  await find.button(page, "Publish version 3").click();
  await expect(dialog.getByText("Version 3 of “all” is live.").filter({ visible: true })).toBeVisible();
  expect(await shop.api(server, "GET", "/api/v1/formulas")).toMatchObject({
    versions: [{}, { author: "merchandising" }, { author: "admin", note: "Attention", formula: { mode: "count" } }],
  });
});

test("a rollback restores the order and keeps a hidden product out", async ({ page, server }) => {
  await shop.openShop(server);
  const before = await shop.served(server);
  await act.open(page, server, "/history");
  await shop.api(server, "POST", "/api/v1/formulas", { formula: { mode: "count" }, base_version: 1 });
  await shop.api(server, "PUT", "/api/v1/hidden/sofa");

  await expect(find.button(page, "Roll back to version 1")).toBeDisabled();
  await find.button(page, "Go on from version 2").click();
  await find.button(page, "Roll back to version 1").click();
  await expect(shop.version(page, 3)).toContainText("Rolled back to version 1Mode changes from COUNT to LOG");
  await expect(page.getByText("while you were here")).toHaveCount(0);
  await shop.serves(server, before.filter(([product]) => product !== "sofa"));
  await expect(page.getByRole("row", { name: "admin Hid product sofa" })).toBeVisible();
});

test("a named ranking is published beside the others, and removed", async ({ page, server, expectedErrors }) => {
  expectedErrors.push(TURNED_DOWN);
  await shop.openShop(server);
  await act.open(page, server, "/?mode=count");
  const previewed = await find.board(page);
  const dialog = await shop.review(page);
  await find.choice(page, "New ranking").check();
  const outcomes = { "Most Sold": "Name: must be 1 to 40 lower-case", all: "There is a ranking “all” already", sold: "Version 1 of “sold” is live" };
  for (const [name, outcome] of Object.entries(outcomes)) {
    await dialog.getByLabel("Name").fill(name);
    await find.button(page, "Publish the new ranking").click();
    await expect(dialog.getByText(outcome).filter({ visible: true })).toBeVisible();
  }
  await shop.serves(server, previewed, "sold");
  expect(shop.ids(await shop.served(server))).toEqual(ORDER.log);

  await dialog.getByRole("link", { name: "Watch it live" }).click();
  await expect(page).toHaveURL(/\/live\?ranking=sold$/);
  await expect.poll(() => shop.standings(page)).toEqual(previewed);

  await shop.api(server, "POST", "/api/v1/formulas?ranking=sold", { formula: { carry: 0.5 }, base_version: 1 });
  await page.getByRole("link", { name: "History" }).click();
  await expect(page.getByRole("heading", { name: "Versions of “all”" })).toBeVisible();
  await page.getByRole("combobox", { name: "Ranking" }).selectOption("sold");
  await expect(find.button(page, "Roll back to version 1")).toBeEnabled();
  await find.button(page, "Remove this ranking").click();
  await find.button(page, "Remove it").click();
  await expect(page.getByRole("row", { name: "admin Removed the ranking “sold”" })).toBeVisible();
  await expect(page.getByRole("heading", { name: "Versions of “all”" })).toBeVisible();
  expect(await shop.api(server, "GET", "/api/v1/formulas")).toMatchObject({ rankings: ["all"] });
});

test("a viewer can review, and is told why they cannot change anything", async ({ page, server }) => {
  await shop.openShop(server);
  await shop.api(server, "POST", "/api/v1/formulas", { formula: { mode: "count" }, base_version: 1 });
  await act.signIn(page, server, await shop.addKey(server, "analytics", "viewer"));
  await act.open(page, server, "/?mode=linear");
  await shop.review(page);
  const changes = { "/": "Publish version 3", "/history": "Roll back to version 1", "/incidents": "Void events" };
  for (const [path, button] of Object.entries(changes)) {
    if (path !== "/") await act.open(page, server, path);
    await expect(page.getByText("Your key has the viewer role")).toBeVisible();
    await expect(find.button(page, button)).toBeDisabled();
  }
  await act.open(page, server, "/live");
  expect(shop.ids(await shop.standings(page))).toEqual(ORDER.count);
  await expect(page.getByRole("button", { name: "Hide" })).toHaveCount(0);
});
