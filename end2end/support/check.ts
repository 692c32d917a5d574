/** What must hold. */

import AxeBuilder from "@axe-core/playwright";
import { expect, type Locator, type Page } from "@playwright/test";

import * as find from "./find";
import type { Server } from "./processes";

export async function order(page: Page, products: string[]): Promise<void> {
  await expect.poll(() => find.products(page)).toEqual(products);
}

/** The page shows exactly the top of its scratch sorted set: the same products, order and scores. */
export async function matchesScratch(page: Page, server: Server): Promise<void> {
  await expect(async () => {
    const board = await find.board(page);
    expect(board).not.toEqual([]);
    expect(await server.redis.top(await find.scratchKey(page).innerText(), board.length)).toEqual(board);
  }).toPass({ timeout: 15_000 });
}

export async function accessible(page: Page): Promise<void> {
  const { violations } = await new AxeBuilder({ page }).analyze();
  expect(violations.map(({ id, nodes }) => `${id}: ${nodes.map((node) => node.html).join(" ")}`)).toEqual([]);
}

export async function fitsItsWidth(page: Page): Promise<void> {
  expect(await page.evaluate(() => document.documentElement.scrollWidth - innerWidth)).toBeLessThanOrEqual(0);
}

export async function focusIsWithin(area: Locator): Promise<void> {
  await expect.poll(() => area.evaluate((area) => area.contains(document.activeElement))).toBe(true);
}
