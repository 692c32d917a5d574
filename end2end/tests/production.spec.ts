import * as act from "../support/act";
import * as answers from "../support/answers";
import * as check from "../support/check";
import * as find from "../support/find";
import { expect, test } from "../support/fixtures";
import * as shop from "../support/production";
import { ORDER } from "../support/shop";

test.use({ ignoreHTTPSErrors: true });

test("the main pages work on PostgreSQL, with two instances behind nginx with TLS", async ({ postgres, page, context, server, twin, nginx, expectedErrors }) => {
  test.slow();
  await nginx.useTls();
  server.settings = { RANKING_LAB_DATABASE_URL: postgres.url, RANKING_LAB_PUBLIC_URL: nginx.url, RANKING_LAB_REDIS_URL: server.redis.url };
  await shop.openShop(server);
  await Object.assign(twin, { settings: server.settings, zone: server.zone }).start();
  await nginx.start([server.url, twin.url], "add_header X-Instance $upstream_addr;");
  const instances = new Set<string | undefined>();
  page.on("response", (response) => response.url().includes("/fn/edit") && instances.add(response.headers()["x-instance"]));
  const site = { url: nginx.url, key: server.key };

  await act.open(page, site);
  expect(await context.cookies()).toMatchObject([{ secure: true, httpOnly: true }]);
  await act.choose(page, "LINEAR");
  await check.order(page, ORDER.linear);
  await find.row(page, "pen").getByRole("link").click();
  await expect(answers.figure(page, "Rank in the draft")).toHaveText("3");
  await act.tab(page, "Compare");
  await expect.poll(() => answers.column(page, "COUNT")).toEqual(ORDER.count);
  await act.tab(page, "Check");
  await answers.drawn(page);
  await page.getByLabel("Report name").fill("Before");
  await find.button(page, "Save report").click();
  await expect(page.getByText("The report “Before” is saved.")).toBeVisible();

  await shop.review(page);
  await find.button(page, "Publish version 2").click();
  await page.getByRole("link", { name: "Watch it live" }).click();
  await expect.poll(async () => shop.ids(await shop.standings(page))).toEqual(ORDER.linear);
  await find.button(page, "Hide pen").click();
  await find.button(page, "Hide it").click();
  await act.go(page, "Data", "Hides and voids");
  await find.button(page, "Show again: pen").click();
  await expect(page.getByText("No product is hidden.")).toBeVisible();
  await act.go(page, "Live", "History");
  await find.button(page, "Roll back to version 1").click();
  await expect(shop.version(page, 3)).toBeVisible();
  for (const instance of [server, twin]) await expect.poll(async () => shop.ids(await shop.served(instance))).toEqual(ORDER.log);

  await act.go(page, "Experiments");
  await page.getByRole("link", { name: "Set up an A/B test" }).click();
  await page.getByLabel("Name", { exact: true }).fill("first");
  await find.button(page, "Start the experiment").click();
  await expect(page.getByText("Waiting for the first shoppers")).toBeVisible();

  await act.go(page, "Settings");
  await page.getByLabel("Name", { exact: true }).fill("mina");
  await find.button(page, "Invite by link").click();
  const link = await page.getByLabel("Invitation link").inputValue();
  expect(link).toContain(`${nginx.url}/invitation`);
  await page.goto(link);
  await find.button(page, "Accept the invitation").click();
  await page.getByRole("link", { name: "Open the Lab" }).click();
  await expect(page.getByRole("banner")).toContainText("mina");
  expect(instances.size).toBe(2);

  // Whichever instance had the page's socket, the other takes over.
  expectedErrors.push(/^WebSocket connection to /);
  await act.hydrated(page);
  await server.stop();
  await act.choose(page, "COUNT");
  await check.order(page, ORDER.count);
});

test("the manual's nginx configuration carries the socket, a large body and a long link", async ({ page, server, nginx }) => {
  await nginx.useTls();
  server.settings = { RANKING_LAB_PUBLIC_URL: nginx.url, RANKING_LAB_TRUSTED_PROXY: "127.0.0.1" };
  await shop.openShop(server);
  await nginx.startAsDocumented(server.url);
  await act.open(page, { url: nginx.url, key: server.key }, `/?padding=${"x".repeat(30_000)}`);
  await act.choose(page, "LINEAR");
  await check.order(page, ORDER.linear);
  const data = Array.from({ length: 30_000 }, () => ({ type: "view", product_id: "pen", timestamp: new Date() }));
  const answer = await page.request.post(`${nginx.url}/api/v1/events`, { headers: { authorization: `Bearer ${server.key}` }, data });
  expect(await answer.json()).toMatchObject({ accepted: 30_000 });
});
