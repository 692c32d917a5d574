/** Where things are on the Lab page. */

import type { Locator, Page } from "@playwright/test";

export type Knob = "View weight" | "Like weight" | "Cart weight" | "Order weight" | "Carry-over";
export type Board = [product: string, score: number][];

export const slider = (page: Page, knob: Knob): Locator => page.getByRole("slider", { name: knob });
export const box = (page: Page, knob: Knob): Locator => page.getByRole("textbox", { name: knob });
export const choice = (page: Page, name: string): Locator => page.getByRole("radio", { name, exact: true });
export const button = (page: Page, name: string): Locator => page.getByRole("button", { name, exact: true });
export const rows = (page: Page): Locator => page.locator(".ranking tbody.kept tr");
export const row = (page: Page, product: string): Locator => page.locator(`.ranking tr[data-product="${product}"]`);
export const scratchKey = (page: Page): Locator => page.locator(".scratch-key");

/** The draft's top as the page shows it, with unrounded scores. */
export function board(page: Page): Promise<Board> {
  return rows(page).evaluateAll((rows) =>
    rows.map((row): Board[number] => [row.dataset.product ?? "", Number(row.dataset.score)]),
  );
}

export async function products(page: Page): Promise<string[]> {
  return (await board(page)).map(([product]) => product);
}

export function parameter(page: Page, name: string): string | null {
  return new URL(page.url()).searchParams.get(name);
}
