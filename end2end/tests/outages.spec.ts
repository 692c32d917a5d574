import * as act from "../support/act";
import * as check from "../support/check";
import * as find from "../support/find";
import { expect, test } from "../support/fixtures";
import { ORDER, stock } from "../support/shop";

for (const signal of ["SIGTERM", "SIGKILL"] as const) {
  test(`an open page outlasts a restart by ${signal}`, async ({ page, server, expectedErrors }) => {
    // Chromium logs each attempt that finds the port closed, and no page can stop it.
    expectedErrors.push(/net::ERR_CONNECTION_(REFUSED|RESET)/);
    await stock(server);
    await server.start();
    await act.open(page, server);
    await act.choose(page, "LINEAR");

    await server.stop(signal);
    await expect(page.getByText("Reconnecting")).toBeVisible();
    await find.choice(page, "COUNT").check();
    await check.order(page, ORDER.linear);

    await server.start();
    await check.order(page, ORDER.count);
    await expect(page.getByText("Reconnecting")).toHaveCount(0);
    await check.matchesScratch(page, server);
  });
}

test("a slow answer to an earlier formula is never painted", async ({ page, server }) => {
  const delay = await act.delayRankings(page);
  const { held } = delay;
  await stock(server);
  await server.start();
  await act.open(page, server, "/?mode=linear");
  await act.choose(page, "LOG");

  delay.isOn = true;
  await find.choice(page, "LINEAR").check();
  await expect.poll(() => held.length).toBe(1);
  await find.choice(page, "COUNT").check();
  await expect.poll(() => held.length).toBe(2);
  held[0]?.();
  await page.waitForTimeout(300);
  expect(await find.products(page)).toEqual(ORDER.log);
  held[1]?.();
  await check.order(page, ORDER.count);
});

test("the Lab works while Redis is down, says so, and refills it", async ({ page, server }) => {
  await stock(server);
  await server.start();
  await act.open(page, server);
  await server.redis.stop();
  await act.choose(page, "LINEAR");
  await check.order(page, ORDER.linear);
  await expect(page.getByText("Redis is not available")).toBeVisible();

  await server.redis.start();
  await expect(page.getByText("Redis is not available")).toHaveCount(0);
  await check.matchesScratch(page, server);
});

test("with no Redis to be found, the Lab works and says how to install it", async ({ page, server }) => {
  await stock(server);
  await server.start([], { PATH: server.folder, RANKING_LAB_REDIS_URL: undefined });
  await act.open(page, server);
  await expect(page.getByText("apt-get install redis-server")).toBeVisible();
  await act.choose(page, "COUNT");
  await check.order(page, ORDER.count);
});
