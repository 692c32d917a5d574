import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";

import { Analytics } from "@segment/analytics-node";

import * as act from "../support/act";
import * as check from "../support/check";
import * as find from "../support/find";
import { expect, test } from "../support/fixtures";
import { ROOT, type Server } from "../support/processes";
import * as shop from "../support/production";
import { ORDER } from "../support/shop";
import { arrivals, shelf, SHOPPERS_AGENT, type Storefront, tracked } from "../support/storefront";

test.use({ userAgent: SHOPPERS_AGENT });

const MANUAL = readFileSync(join(ROOT, "docs/storefront.md"), "utf8");
const EXAMPLES = [...MANUAL.matchAll(/^```\w+\n(.*?)\n```$/gms)].map((match) => match[1] ?? "");

/** The manual's scripts for a new key, without its shelf. */
async function scripts(server: Server, storefront: Storefront): Promise<string> {
  const key = await server.run("key", "add", "shop", "--role", "storefront", "--origin", storefront.url);
  const snippet = EXAMPLES.find((example) => example.includes("YOUR_KEY")) ?? "";
  return snippet.replace("http://localhost:3000", server.url).replace("YOUR_KEY", key.trim()).replace(/<ranking-shelf.*/, "");
}

test("the manual leads from nothing to a shelf, and each of its examples works", async ({ page, context, server, storefront }) => {
  server.zone = shop.ZONE;
  await server.start();
  const left = EXAMPLES.map((text) => text.replaceAll("http://localhost:3000", server.url).replaceAll("http://localhost:8080", storefront.url));
  const next = (): string => left.shift() ?? "";
  await server.shell(next());
  const key = (await server.shell(next())).trim();
  const snippet = next().replace("YOUR_KEY", key);
  const lab = await context.newPage();
  await act.open(lab, server, "/settings");
  await expect(lab.getByLabel("Snippet")).toHaveValue(snippet);
  await expect.poll(() => shop.served(server)).toHaveLength(1);

  await page.bringToFront();
  storefront.body = snippet.replace("data-key", "data-ga4 data-key");
  await page.goto(storefront.url);
  await expect(page.getByRole("link", { name: "Desk lamp $49.00" })).toHaveAttribute("href", `${storefront.url}/lamp`);
  await check.accessible(page);
  await page.evaluate(next());
  await page.evaluate(next());
  await expect.poll(async () => (await shop.served(server))[1]).toEqual(["mug", 0.6]);
  await expect.poll(() => arrivals(lab, "browsers")).toEqual(["Cart: 1 Mug", "Impression: 1 Desk lamp", "Like: 1 Mug", "View: 1 Mug"]);

  await page.evaluate(next());
  expect(await page.evaluate("rankingLab.shopper()")).toBe("customer-7");
  storefront.body += next();
  await page.reload();
  await expect(page.getByRole("list", { name: "Popular in Home" }).getByRole("listitem")).toHaveText(["1 Desk lamp $49.00", "2 Mug $9.00"]);
  await expect(page.getByText("See everything in Home")).toBeHidden();

  await server.shell('node --input-type=module -e "$CODE"', { CODE: next(), KEY: await shop.addKey(server, "segment", "ingest") });
  await expect.poll(async () => shop.ids(await shop.served(server))).toEqual(["mug", "lamp"]);
  expect(left).toEqual([]);
});

test("a snippet from Settings shows a shelf whose clicks reach an experiment, and a publish changes it", async ({ page, context, server, storefront, expectedErrors }) => {
  expectedErrors.push(/^Failed to load resource: .* 400/);
  await shop.openShop(server);
  await shop.api(server, "PUT", "/api/v1/products", ORDER.log.map((id) => ({ product_id: id, available: true })));
  const lab = await context.newPage();
  await act.open(lab, server, "/settings");
  await lab.getByLabel("Your shop’s address").fill("shop.example/home");
  await find.button(lab, "Make the snippet").click();
  await expect(lab.getByRole("alert")).toContainText("must look like https://shop.example");
  await lab.getByLabel("Your shop’s address").fill(`${storefront.url}/, https://shop.example`);
  await find.button(lab, "Make the snippet").dblclick();
  await find.button(lab, "Copy").click();
  await expect(find.button(lab, "Copied")).toBeVisible();
  await expect(lab.getByRole("alert")).toHaveCount(0);
  storefront.body = (await lab.getByLabel("Snippet").inputValue()).replace('size="8"', 'link="/p/{id}"');

  await shop.startExperiment(server, { name: "trial", metric: "click_through" });
  const armOf = async (user: string) => (await shop.api<{ arm: string }>(server, "GET", `/api/v1/rankings?user=${user}`)).arm;
  let user = 0;
  while ((await armOf(`u${user}`)) !== "draft") user += 1;
  await page.bringToFront();
  await page.goto(storefront.url);
  await expect.poll(() => shelf(page)).toEqual(ORDER.log);
  await page.evaluate(`rankingLab.identify("u${user}")`);
  await expect.poll(() => shelf(page)).toEqual(ORDER.linear);
  await page.getByRole("link", { name: "sofa" }).click();
  await expect(page).toHaveURL(`${storefront.url}/p/sofa`);
  const arms = async () => (await shop.api<{ results: { arms: unknown[] } }>(server, "GET", "/api/v1/experiments/trial")).results.arms;
  // An order counts only from the second in which the server received the first impression.
  await expect.poll(arms).toMatchObject([{ users: 0 }, { users: 1, impressions: 3, clicks: 1, buyers: 0 }]);
  await shop.send(server, 1, { type: "order", product_id: "sofa", price: 1, user_id: `u${user}` });
  await expect.poll(arms).toMatchObject([{ users: 0 }, { users: 1, impressions: 3, clicks: 1, buyers: 1 }]);

  await shop.api(server, "POST", "/api/v1/experiments/trial/stop");
  await shop.api(server, "POST", "/api/v1/formulas", { formula: { mode: "count" }, base_version: 1 });
  await page.reload();
  await expect.poll(() => shelf(page)).toEqual(ORDER.count);

  await act.go(lab, "Live", "Results");
  const today = lab.getByRole("table", { name: "Results by day" }).locator("tbody tr").first();
  await expect(today.getByRole("cell")).toHaveText([/^\d+$/, "1", /%$/, "10", "0.0%", "Published version 2 · Experiment “trial”"]);
  await find.choice(lab, "30 days").check();
  await expect(lab.getByRole("row")).toHaveCount(31);
  await lab.goBack();
  await expect(lab.getByRole("row")).toHaveCount(15);
});

test("a shelf reports only what is seen, and stores an id only with consent", async ({ page, server, storefront }) => {
  await shop.openShop(server);
  const early = '<script>rankingLab.track("view", "pen"); dataLayer = []; (function () { dataLayer.push(arguments) })("event", "view_item", { items: [{ item_id: "sofa" }] })</script>';
  const below = '<div style="height: 200vh"></div><ranking-shelf size="1" fill link="#{id}"></ranking-shelf>';
  storefront.body = (await scripts(server, storefront)).replace("data-key", "data-ga4 data-key").replace("<script async", `${early}$&`) + below;
  const events = tracked(page);
  const summary = () => events.map((event) => [event.type, event.product_id, event.user_id ?? "nobody"].join(" "));
  const asked = page.waitForRequest(/rankings\?.*size=1&fill=true$/);
  await page.goto(storefront.url);
  await asked;
  await expect(page.locator("ranking-shelf")).toHaveAttribute("state", "ready");
  await page.evaluate('rankingLab.track("like", "pen")');
  await expect.poll(summary).toEqual(["view pen nobody", "view sofa nobody", "like pen nobody"]);
  await page.getByRole("link").dblclick();
  await page.evaluate('rankingLab.track("unlike", "pen")');
  await expect.poll(() => summary().slice(3)).toEqual(["impression lamp nobody", "click lamp nobody", "unlike pen nobody"]);
  const stored = () => page.evaluate(() => [...Object.values<string>(localStorage), ...Object.values<string>(sessionStorage), document.cookie].join(""));
  expect(await stored()).toBe("");

  await page.evaluate("rankingLab.consent(true)");
  const id = await stored();
  await expect.poll(() => summary().at(-1)).toBe(`impression lamp ${id}`);
  await page.reload();
  await expect.poll(summary).toContain(`view pen ${id}`);
  const secondTab = await page.context().newPage();
  await secondTab.goto(storefront.url);
  await secondTab.evaluate("rankingLab.consent(false)");
  await expect.poll(async () => [await stored(), await page.evaluate("rankingLab.shopper()")]).toEqual(["", undefined]);
});

test("a shelf keeps the catalog's text inert, and the page works while the Lab is down", async ({ page, server, storefront, expectedErrors }) => {
  expectedErrors.push(/^Failed to load resource: net::ERR_CONNECTION_REFUSED/);
  await shop.openShop(server);
  const name = "<img src=x onerror=alert(1)>";
  await shop.api(server, "PUT", "/api/v1/products", [{ product_id: "sofa", name, url: " Java\tScript:alert(1)", image_url: "javascript:alert(1)" }]);
  const own = '<script>rankingLab.consent(true); rankingLab.track("view", "pen"); document.title = "Working"</script>';
  storefront.body = `${await scripts(server, storefront)}<ranking-shelf><p data-fallback>Our picks</p></ranking-shelf>${own}`;
  await page.goto(storefront.url);
  await expect(page.getByRole("listitem")).toHaveText(["Desk <b>lamp</b>", name, "pen"]);
  await expect(page.locator("ranking-shelf :is(img, b, [href])")).toHaveCount(0);
  const script = await (await fetch(`${server.url}/shelf.js`)).text();
  expect(gzipSync(script).length).toBeLessThan(5000);

  await server.stop();
  await page.reload();
  await expect(page.locator("ranking-shelf")).toHaveAttribute("state", "failed");
  await expect(page.getByText("Our picks")).toBeVisible();
  // A new visitor has no script in their cache.
  storefront.body = storefront.body.replace("shelf.js", "shelf.js?new");
  await page.reload();
  await expect(page).toHaveTitle("Working");
  await expect(page.getByText("Our picks")).toBeVisible();
});

test("Segment's own library sends orders and refunds, and a replay counts once", async ({ page, server }) => {
  server.zone = shop.ZONE;
  await server.start();
  const writeKey = await shop.addKey(server, "segment", "ingest");
  const properties = (...ids: string[]) => ({ order_id: "1", products: ids.map((product_id) => ({ product_id, price: 100 })) });
  for (let replay = 0; replay < 2; replay += 1) {
    const analytics = new Analytics({ writeKey, host: server.url, path: "/api/v1/events/segment" });
    analytics.identify({ userId: "mina" });
    analytics.track({ messageId: "a", anonymousId: "guest", event: "Product Viewed", properties: { product_id: 7 } });
    analytics.track({ messageId: "b", userId: "mina", event: "Order Completed", properties: properties("lamp", "pen") });
    analytics.track({ messageId: "c", userId: "mina", event: "Order Refunded", properties: properties("pen") });
    analytics.track({ userId: "mina", event: "Checkout Started" });
    await analytics.closeAndFlush();
  }
  await shop.serves(server, [["lamp", 1.4], ["7", 0.1]]);
  await act.open(page, server, "/feeds");
  await expect.poll(() => arrivals(page, "Segment")).toEqual(["Taken: 4", "Dropped: sent before: 4", "Dropped: not an event that ranks: 4 Checkout Started"]);
});

test("browsing the demo's storefront moves the Lab", async ({ page, context, server }) => {
  await server.start(["--demo"]);
  await act.open(page, server, "/settings");
  const opened = context.waitForEvent("page");
  await page.getByRole("link", { name: "Open the demo’s storefront" }).click();
  const store = await opened;
  const last = store.getByRole("list", { name: "Popular this hour" }).getByRole("listitem").last();
  const product = await last.getAttribute("data-product");
  await check.accessible(store);
  const score = async () => (await shop.api<{ score: number }>(server, "GET", `/api/v1/rankings/${product}?period=hour`)).score;
  const before = await score();
  await last.getByRole("button").click();
  await find.button(store, "Like").click();
  await find.button(store, "Add to cart").dblclick();
  await check.accessible(store);
  await expect.poll(score).toBeGreaterThan(before + 0.59);
  const name = await store.getByRole("dialog").locator("[data-field=name]").innerText();
  await expect.poll(() => arrivals(page, "browsers")).toEqual(expect.arrayContaining(["Cart", "Click", "Like", "View"].map((type) => `${type}: 1 ${name}`)));
});
