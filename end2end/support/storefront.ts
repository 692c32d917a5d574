/** A shop of plain HTML, on an origin of its own. */

import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

import type { Page } from "@playwright/test";

/** Headless Chrome names itself, and is on the list of crawlers. */
export const SHOPPERS_AGENT = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36";

export class Storefront {
  /** What every page holds. */
  body = "";
  url = "";
  private readonly server = createServer((_, response) => {
    response.setHeader("content-type", "text/html; charset=utf-8");
    const head = '<title>Shop</title><link rel="icon" href="data:,"><meta name="viewport" content="width=device-width">';
    response.end(`<!doctype html><html lang="en-US">${head}<main><h1>Shop</h1>${this.body}</main>`);
  });

  async start(): Promise<void> {
    await once(this.server.listen(0, "127.0.0.1"), "listening");
    this.url = `http://localhost:${(this.server.address() as AddressInfo).port}`;
  }

  dispose(): void {
    this.server.close().closeAllConnections();
  }
}

export function shelf(page: Page, label = "Popular products"): Promise<(string | undefined)[]> {
  const cards = page.getByRole("list", { name: label }).getByRole("listitem");
  return cards.evaluateAll((cards) => cards.map((card) => card.dataset.product));
}

/** Fills with the events that the page sends from now on. */
export function tracked(page: Page): Record<string, unknown>[] {
  const events: Record<string, unknown>[] = [];
  page.on("request", (request) => {
    if (request.url().includes("/api/v1/track")) events.push(...(request.postDataJSON() as typeof events));
  });
  return events;
}

/** Each row of the Lab's table of a sender's events: what they are, how many came today, and the last. */
export function arrivals(page: Page, sender: string): Promise<string[]> {
  return page.getByRole("table", { name: `Events from ${sender}` }).locator("tbody tr").evaluateAll((rows) =>
    rows.map((row) => {
      const [what, today, last] = ["th", "td", "td small"].map((part) => row.querySelector(part)?.textContent.trim());
      return `${what}: ${today} ${last}`.trim();
    }),
  );
}
