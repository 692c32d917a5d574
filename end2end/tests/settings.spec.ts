import * as act from "../support/act";
import * as check from "../support/check";
import * as find from "../support/find";
import { expect, test } from "../support/fixtures";
import * as shop from "../support/production";
import { ORDER } from "../support/shop";

test("a colleague is invited by a link that works once, keeps a key, and is revoked", async ({ page, browser, server }) => {
  await shop.openShop(server);
  await act.open(page, server, "/settings");
  await page.getByLabel("Name", { exact: true }).fill("Mina <b>");
  await page.getByLabel("Role").selectOption("Editor");
  await find.button(page, "Invite by link").click();
  const link = await page.getByLabel("Invitation link").inputValue();
  await find.button(page, "Copy").click();
  await expect(find.button(page, "Copied")).toBeVisible();
  await check.accessible(page);
  await find.button(page, "Done").click();
  const row = page.getByRole("row", { name: /^Mina <b>/ });
  await expect(row).toContainText("Invited; the link works until");

  const mina = await (await browser.newContext()).newPage();
  // A chat program's preview opens the link first.
  expect((await fetch(link)).status).toBe(200);
  await mina.goto(link);
  await check.accessible(mina);
  await find.button(mina, "Accept the invitation").click();
  const key = await mina.getByLabel("Your access key").inputValue();
  await mina.getByRole("link", { name: "Open the Lab" }).click();
  await check.order(mina, ORDER.log);
  await expect(row).not.toContainText("Invited");
  await mina.goto(link);
  await expect(mina.getByRole("alert")).toContainText("already accepted");

  await mina.context().clearCookies();
  await act.signIn(mina, server, key);
  await act.go(mina, "Settings");
  await expect(mina.getByText("Only an admin can see and change these.")).toBeVisible();
  await find.button(page, "Revoke: Mina <b>").click();
  await find.button(page, "Revoke it").click();
  await expect(mina).toHaveURL(/sign-in/);
  await mina.context().close();

  await act.go(page, "Live", "History");
  await expect(page.getByRole("row")).toContainText(["Revoked the key “Mina <b>”", "Added the editor key", "Invited “Mina <b>” as editor"]);
});

test("a program's key is shown once, and a withdrawn invitation lets nobody in", async ({ page, server, expectedErrors }) => {
  expectedErrors.push(/^Failed to load resource: .* 409/);
  await server.start();
  await act.open(page, server, "/settings");
  await page.getByLabel("Name", { exact: true }).fill("storefront");
  await page.getByLabel("Role").selectOption("Read");
  await page.getByLabel("Name", { exact: true }).press("Enter");
  const headers = { authorization: `Bearer ${await page.getByLabel("Access key").inputValue()}` };
  await page.keyboard.press("Escape");
  expect((await fetch(`${server.url}/api/v1/rankings`, { headers })).status).toBe(200);
  expect((await fetch(`${server.url}/api/v1/formulas`, { headers })).status).toBe(403);
  expect(await page.content()).not.toContain(headers.authorization.slice(7));

  await page.getByLabel("Role").selectOption("Viewer");
  await page.getByLabel("Name", { exact: true }).fill("storefront");
  await find.button(page, "Invite by link").click();
  await expect(page.getByRole("alert")).toContainText("is taken");
  await page.getByLabel("Name", { exact: true }).fill("jun");
  await find.button(page, "Invite by link").click();
  const link = await page.getByLabel("Invitation link").inputValue();
  await find.button(page, "Done").click();
  await find.button(page, "Withdraw: jun").click();
  await expect(page.getByText("is withdrawn")).toBeVisible();
  expect((await fetch(link, { method: "POST" })).status).toBe(403);
});

test("a ranking keeps the periods and depth in Redis that are chosen for it", async ({ page, server }) => {
  await shop.openShop(server);
  const week = `ranking:all:week:${shop.shopTime(0).slice(0, 10).replaceAll("-", "")}`;
  await expect.poll(() => server.redis.top(week, 1)).toHaveLength(1);
  await act.open(page, server, "/settings");
  const row = page.getByRole("group", { name: "Boards of all" });
  await row.getByRole("checkbox", { name: "Week" }).uncheck();
  await row.getByRole("radio", { name: "1,000", exact: true }).check();
  await find.button(page, "Keep these of all").dblclick({ delay: 80 });
  await expect.poll(() => server.redis.top(week, 1)).toEqual([]);
  const plan = await shop.api(server, "GET", "/api/v1/boards");
  expect(plan).toEqual({ periods: expect.not.arrayContaining(["week"]), depth: 1000 });

  await shop.api(server, "PUT", "/api/v1/boards", {});
  await expect(row.getByRole("checkbox", { name: "Week" })).toBeChecked();
  await page.screenshot({ path: test.info().outputPath("plans.png"), fullPage: true });
  await expect.poll(() => server.redis.top(week, 1)).toHaveLength(1);
});
