/** What a person does. */

import { expect, type Locator, type Page } from "@playwright/test";

import * as find from "./find";
import type { Server } from "./processes";

/** The server, or a proxy in front of it. */
type Site = Pick<Server, "url" | "key">;

export async function signIn(page: Page, server: Site, key: string = server.key): Promise<void> {
  await page.goto(`${server.url}/sign-in`);
  await page.locator("input[name=key]").fill(key);
  await page.keyboard.press("Enter");
  await expect(find.button(page, "Sign out")).toBeVisible();
}

/** Opens an address of the site, signing in if need be, and waits until the page reacts. */
export async function open(page: Page, server: Site, address = "/"): Promise<void> {
  await page.goto(server.url + address);
  if (new URL(page.url()).pathname === "/sign-in") {
    await signIn(page, server);
    await page.goto(server.url + address);
  }
  await hydrated(page);
}

/** Follows a link of the navigation that has this label. */
async function follow(page: Page, navigation: string, name: string): Promise<void> {
  const link = page.getByRole("navigation", { name: navigation, exact: true }).getByRole("link", { name, exact: true });
  await link.click();
  await expect(link).toHaveAttribute("aria-current", "page");
}

/** Goes to one of the five places, and perhaps on to one of its pages. */
export async function go(page: Page, place: string, name?: string): Promise<void> {
  await follow(page, "Places", place);
  if (name !== undefined) await follow(page, place, name);
}

/** Goes to a tab of the Lab, and perhaps on to one of its views. */
export async function tab(page: Page, tab: string, name?: string): Promise<void> {
  await follow(page, "Tabs", tab);
  if (name !== undefined) await follow(page, tab, name);
}

export async function hydrated(page: Page): Promise<void> {
  await expect(page.locator("body[data-hydrated]")).toBeAttached();
}

/** Waits until the ranking on show is that of the controls. */
export async function settled(page: Page): Promise<void> {
  await expect(page.locator(".ranking")).toHaveAttribute("aria-busy", "false");
}

/** Takes a slider's thumb with the mouse and moves it to `fraction` of its track, without letting go. */
export async function grab(page: Page, knob: find.Knob, fraction: number): Promise<void> {
  const slider = find.slider(page, knob);
  const track = await slider.boundingBox();
  if (track === null) throw new Error(`The ${knob} slider is not on show.`);
  const start = await slider.evaluate((input: HTMLInputElement) => input.valueAsNumber / Number(input.max));
  const thumb = 16;
  const x = (at: number): number => track.x + thumb / 2 + at * (track.width - thumb);
  const y = track.y + track.height / 2;
  await page.mouse.move(x(start), y);
  await page.mouse.down();
  await page.mouse.move(x(fraction), y, { steps: 15 });
}

export async function drag(page: Page, knob: find.Knob, fraction: number): Promise<void> {
  await grab(page, knob, fraction);
  await page.mouse.up();
  await settled(page);
}

export async function type(page: Page, knob: find.Knob, text: string): Promise<void> {
  await find.box(page, knob).fill(text);
  await find.box(page, knob).press("Enter");
  await settled(page);
}

export async function choose(page: Page, name: string): Promise<void> {
  await find.choice(page, name).check();
  await settled(page);
}

/** A double click, by whose second half `next` has come under the pointer. */
export async function doubleClick(first: Locator, next: Locator): Promise<void> {
  await first.click();
  await next.click({ trial: true });
  await next.page().mouse.down({ clickCount: 2 });
  await next.page().mouse.up({ clickCount: 2 });
}

/** Call it before the page opens. While `isOn`, the ranking's answers wait in `held`, each until it is called. */
export async function delayRankings(page: Page): Promise<{ isOn: boolean; held: (() => void)[] }> {
  const delay = { isOn: false, held: new Array<() => void>() };
  await page.routeWebSocket(/\/fn\/watch/, (socket) => {
    socket.connectToServer().onMessage((message) => {
      if (delay.isOn && message.includes("rows")) delay.held.push(() => socket.send(message));
      else socket.send(message);
    });
  });
  return delay;
}
