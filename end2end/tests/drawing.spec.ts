import * as act from "../support/act";
import * as check from "../support/check";
import * as find from "../support/find";
import { expect, test } from "../support/fixtures";
import { ORDER, stock } from "../support/shop";

test.beforeEach(async ({ server }) => {
  await stock(server);
  await server.start();
});

interface Traced {
  name: string;
  args: { data?: { nodeName?: string; subtree?: boolean } };
}

test("a row that moves has nothing around the rows styled again", async ({ browser, page, server }) => {
  await act.open(page, server);
  await act.grab(page, "View weight", 0.11);
  await act.settled(page);
  await browser.startTracing(page, { categories: ["disabled-by-default-devtools.timeline.invalidationTracking"] });
  await find.slider(page, "View weight").evaluate((slider: HTMLInputElement) => {
    slider.value = "1";
    slider.dispatchEvent(new Event("input", { bubbles: true }));
  });
  await check.order(page, ["pen", "lamp", "sofa"]);
  await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))));

  const { traceEvents } = JSON.parse((await browser.stopTracing()).toString()) as { traceEvents: Traced[] };
  const styled = traceEvents.filter(({ name }) => name === "StyleRecalcInvalidationTracking").map(({ args }) => args.data);
  expect(styled.map((it) => it?.nodeName)).toContain("TR");
  expect(styled.filter((it) => it?.subtree === true && it.nodeName?.startsWith("TR") !== true)).toEqual([]);
});

test("a score's bar and tooltip give its parts, and follow the weights", async ({ page, server }) => {
  await act.open(page, server, "/?mode=count&view=1&order=0.4&carry=0");
  const score = find.row(page, "pen").locator(".score");
  const ends = (): Promise<string[]> =>
    score.locator(".stack").evaluate((bar) => getComputedStyle(bar).backgroundImage.match(/\d+%/g) ?? []);
  await score.hover();
  await expect(score).toHaveAttribute("title", "8.00 from views\n2.00 from orders");
  expect(await ends()).toEqual(["80%", "100%", "100%"]);

  await act.type(page, "View weight", "0.25");
  await expect(score).toHaveAttribute("title", "2.00 from views\n2.00 from orders");
  expect(await ends()).toEqual(["50%", "100%", "100%"]);
});

test("figures fade while their successors are slow to come", async ({ page, server }) => {
  const delay = await act.delayRankings(page);
  await act.open(page, server);
  await act.choose(page, "LINEAR");
  const veil = (): Promise<string> =>
    page.locator(".ranking-board").evaluate((board) => getComputedStyle(board, "::after").visibility);
  expect(await veil()).toBe("hidden");

  delay.isOn = true;
  await find.choice(page, "COUNT").check();
  await expect.poll(veil).toBe("visible");
  delay.isOn = false;
  for (const send of delay.held) send();
  await check.order(page, ORDER.count);
  expect(await veil()).toBe("hidden");
});

test("a product's cell is left alone when only its figures change", async ({ page, server }) => {
  await act.open(page, server, "/?mode=count");
  const touched = await find.row(page, "lamp").locator(".product").evaluateHandle((cell) => {
    const names = new Set<string | null>();
    const observer = new MutationObserver((records) => records.forEach((record) => names.add(record.attributeName)));
    observer.observe(cell, { subtree: true, attributes: true });
    return names;
  });
  await act.choose(page, "Week");
  await expect(find.row(page, "lamp").locator(".count")).toHaveText(["0", "4", "400"]);
  expect(await touched.evaluate((names) => [...names])).toEqual(["href"]);
});
