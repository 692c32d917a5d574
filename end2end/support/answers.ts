/** Finding, doing and checking things in the tabs that explain a draft. */

import { readFileSync } from "node:fs";

import { expect, type Locator, type Page } from "@playwright/test";

import * as act from "./act";
import type { Server } from "./processes";

export const card = (page: Page, title: string): Locator => page.locator(".card", { has: page.getByRole("heading", { name: title }) });
export const link = (page: Page, name: string): Locator => page.getByRole("link", { name, exact: true });
export const figure = (page: Page, label: string): Locator => page.locator(`.figures dt:text-is("${label}") + dd`);

export function column(page: Page, name: string): Promise<string[]> {
  const entries = page.getByRole("list", { name, exact: true }).getByRole("listitem");
  return entries.evaluateAll((entries) => entries.map((entry) => entry.dataset.product ?? ""));
}

/** Waits until the sheet on show is complete, and is that of the controls. */
export async function drawn(page: Page): Promise<void> {
  await expect(page.locator(".answers .sheet")).toBeVisible();
  await expect(page.locator(".answers")).toHaveAttribute("aria-busy", "false", { timeout: 60_000 });
}

/** Saves the draft from its menu, which stays open. */
export async function saveDraft(page: Page, name: string): Promise<void> {
  if (!(await page.getByLabel("Save this draft as").isVisible())) await page.getByRole("button", { name: "Drafts" }).click();
  await page.getByLabel("Save this draft as").fill(name);
  await page.getByRole("button", { name: "Save draft" }).click();
}

export async function open(page: Page, server: Server, address: string): Promise<void> {
  await act.open(page, server, address);
  await drawn(page);
}

export async function downloadCsv(page: Page): Promise<string> {
  const [download] = await Promise.all([page.waitForEvent("download"), link(page, "Download CSV").click()]);
  return readFileSync(await download.path(), "utf8");
}

/** A made-up shop with orders only: 40 days on which each of 60 products sells at its own steady odds. */
export function stockOrders(server: Server): Promise<void> {
  let state = 1;
  const random = (): number => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
  const lines = ["timestamp,type,product_id,price,name"];
  for (let day = 0; day < 40; day++) {
    for (let order = 0; order < 70; order++) {
      const product = Math.floor(60 * random() ** 2);
      const time = new Date(Date.UTC(2024, 0, 1 + day, 8 + Math.floor(12 * random())));
      lines.push(`${time.toISOString()},order,p${product},${2 + product ** 2},Product ${product}`);
    }
  }
  return server.importCsv(lines.join("\n"));
}
