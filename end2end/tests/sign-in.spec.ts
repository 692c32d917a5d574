import type { Page } from "@playwright/test";

import * as act from "../support/act";
import * as check from "../support/check";
import * as find from "../support/find";
import { expect, test } from "../support/fixtures";
import { Nginx } from "../support/processes";
import { addKey } from "../support/production";
import { ORDER, stock } from "../support/shop";

const atSignIn = (page: Page): Promise<void> => expect(page).toHaveURL(/\/sign-in\?next=/, { timeout: 8000 });

test.beforeEach(async ({ server }) => {
  await stock(server);
  await server.start();
});

test("signing out on one instance takes every tab to sign-in, and signing in takes them back", async ({ page, context, server, twin }) => {
  await twin.start();
  await act.open(page, server);
  const [lab, live] = [await context.newPage(), await context.newPage()];
  await act.open(lab, twin, "/?mode=count");
  await act.open(live, server, "/live");
  let wasLost = false;
  await lab.exposeFunction("lost", () => (wasLost = true));
  await lab.evaluate(`new MutationObserver(() => document.body.textContent.includes("connection is lost") && lost())
    .observe(document.body, { childList: true, subtree: true })`);

  await find.button(page, "Sign out").click();
  await Promise.all([lab, live].map(atSignIn));
  expect(wasLost).toBe(false);
  await lab.getByLabel("Access key").fill(server.key);
  await find.button(lab, "Sign in").click();
  await check.order(lab, ORDER.count);
  await live.reload();
  await expect(live).toHaveURL(`${server.url}/live`);
});

test("a session that expires takes its tab to sign-in, and one that cannot be checked does not", async ({ page, server }) => {
  await act.open(page, server);
  await server.sql("ALTER TABLE sessions RENAME TO away");
  // Long enough for two checks of the session to fail. The ranking then proves the socket open.
  await page.waitForTimeout(5000);
  await act.choose(page, "COUNT");
  await check.order(page, ORDER.count);

  await server.sql("UPDATE away SET expires_at = 0; ALTER TABLE away RENAME TO sessions");
  await atSignIn(page);
});

test("a revoked key's tab goes to sign-in, also when it was cut off at the time", async ({ page, server, expectedErrors }) => {
  expectedErrors.push(/net::ERR_CONNECTION_/, /^WebSocket connection to /);
  for (const isCutOff of [false, true]) {
    await act.signIn(page, server, await addKey(server, `mina-${isCutOff}`, "viewer"));
    await act.hydrated(page);
    if (isCutOff) await server.stop();
    await server.run("key", "revoke", `mina-${isCutOff}`);
    if (isCutOff) await server.start();
    await atSignIn(page);
  }
});

test("a download without a session saves nothing", async ({ page, context, server }) => {
  await act.open(page, server);
  await context.clearCookies();
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("link", { name: "Download CSV" }).click()]);
  expect(await download.failure()).not.toBeNull();
});

test.describe("behind nginx", () => {
  test.use({ httpCredentials: Nginx.credentials });

  for (const [kind, directives] of Object.entries({
    "a password": 'auth_basic "Shop"; auth_basic_user_file users;',
    "a token of its own": 'proxy_set_header Authorization "Bearer from-the-proxy";',
  })) {
    test(`with ${kind}, signing in works`, async ({ page, server, nginx }) => {
      await nginx.start([server.url], directives);
      await act.open(page, { url: nginx.url, key: server.key });
      await act.choose(page, "COUNT");
      await check.order(page, ORDER.count);
    });
  }

  test("a server that cannot be reached is said to be so", async ({ page, server, nginx, expectedErrors }) => {
    expectedErrors.push(/502/);
    await nginx.start([server.url]);
    await act.open(page, { url: nginx.url, key: server.key }, "/incidents");
    await server.stop();
    await expect(page.getByText("Reconnecting")).toBeVisible();
    await page.getByLabel("Product id").fill("pen");
    await find.button(page, "Hide").click();
    await expect(page.getByRole("alert")).toContainText("The server cannot be reached. Check the connection and try again.");

    await server.start();
    await expect(page.getByText("Reconnecting")).toHaveCount(0);
    await find.button(page, "Hide").click();
    await expect(page.getByText("Product pen is hidden.")).toBeVisible();
  });
});
