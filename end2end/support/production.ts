/** A made-up shop that takes live events, and what the storefront gets from it. */

import { expect, type Locator, type Page } from "@playwright/test";

import * as find from "./find";
import type { Server } from "./processes";
import { ORDER } from "./shop";

export async function api<T>(server: Server, method: string, path: string, body?: unknown): Promise<T> {
  const headers = { authorization: `Bearer ${server.key}`, "content-type": "application/json" };
  const response = await fetch(server.url + path, { method, headers, body: JSON.stringify(body) });
  const text = await response.text();
  expect(response.ok, `${method} ${path}: ${text}`).toBe(true);
  return JSON.parse(text || "null") as T;
}

export async function send(server: Server, count: number, event: Record<string, unknown>): Promise<void> {
  const events = Array.from({ length: count }, () => ({ timestamp: new Date().toISOString(), ...event }));
  expect(await api(server, "POST", "/api/v1/events", events)).toMatchObject({ accepted: count });
}

/** Starts the server on today's events, which rank as `ORDER` in shop.ts says. It is about noon in the shop. */
export async function openShop(server: Server): Promise<void> {
  server.zone = ZONE;
  await server.start();
  await send(server, 1, { type: "order", product_id: "sofa", price: 10000 });
  await send(server, 3, { type: "order", product_id: "lamp", price: 100 });
  await send(server, 5, { type: "order", product_id: "pen", price: 2 });
  await api(server, "PUT", "/api/v1/products", [{ product_id: "lamp", name: "Desk <b>lamp</b>" }]);
  await expect.poll(async () => ids(await served(server))).toEqual(ORDER.log);
}

/** Hours ahead of UTC. No test then runs into the shop's midnight. */
const AHEAD = 12 - new Date().getUTCHours();
export const ZONE = `Etc/GMT${AHEAD > 0 ? "-" : "+"}${Math.abs(AHEAD)}`;

/** The shop's wall clock some minutes from now, as a date-time box takes it. */
export function shopTime(minutes: number): string {
  return new Date(Date.now() + (AHEAD * 60 + minutes) * 60_000).toISOString().slice(0, 16);
}

export async function served(server: Server, path = "/api/v1/rankings"): Promise<find.Board> {
  const page = await api<{ items: { product_id: string; score: number }[] }>(server, "GET", path);
  return page.items.map((item) => [item.product_id, item.score]);
}

/** The API and the day's sorted set both hold exactly `board`. */
export async function serves(server: Server, board: find.Board, ranking = "all"): Promise<void> {
  const key = `ranking:${ranking}:${shopTime(0).slice(0, 10).replaceAll("-", "")}`;
  await expect.poll(() => served(server, `/api/v1/rankings?ranking=${ranking}`)).toEqual(board);
  await expect.poll(() => server.redis.top(key, 20)).toEqual(board);
}

/** The board of the Live page or of the publish dialog. */
export function standings(page: Page): Promise<find.Board> {
  return page
    .locator("tbody.standings tr")
    .evaluateAll((rows) => rows.map((row): find.Board[number] => [row.dataset.product ?? "", Number(row.dataset.score)]));
}

/** Starts an experiment between the default formula and LINEAR. */
export function startExperiment(server: Server, plan: Record<string, unknown>): Promise<unknown> {
  const arms = [{ name: "control", formula: {}, weight: 1 }, { name: "draft", formula: { mode: "linear" }, weight: 1 }];
  return api(server, "POST", "/api/v1/experiments", { arms, metric: "conversion", ...plan });
}

/** `users` of an arm see the ranking. The first `buyers` of them order, and the first `clickers` click. */
export function shoppers(experiment: string, arm: string, users: number, buyers: number, clickers = 0): object[] {
  const timestamp = new Date().toISOString();
  return Array.from({ length: users }, (_, number) => {
    const event = { product_id: "sofa", timestamp, user_id: `${arm}-${number}` };
    const bought = number < buyers ? [{ ...event, type: "order", price: 20 }] : [];
    const clicked = number < clickers ? [{ ...event, type: "click" }] : [];
    return [{ ...event, type: "impression", experiment, arm }, ...clicked, ...bought];
  }).flat();
}

export const ids = (board: find.Board): string[] => board.map(([product]) => product);
export const version = (page: Page, number: number): Locator => page.locator(`[data-version="${number}"]`);

export async function addKey(server: Server, name: string, role: string): Promise<string> {
  return (await server.run("key", "add", name, "--role", role)).trim();
}

export async function review(page: Page): Promise<Locator> {
  if (await find.button(page, "Adjust").isVisible()) await find.button(page, "Adjust").click();
  await page.getByRole("button", { name: /^(Publish|Review)…$/ }).click();
  await expect(page.getByRole("heading", { name: "What changes", exact: true })).toBeVisible();
  return page.getByRole("dialog");
}
