import type { Page } from "@playwright/test";

import * as act from "../support/act";
import * as answers from "../support/answers";
import * as check from "../support/check";
import * as find from "../support/find";
import { expect, test } from "../support/fixtures";

test.use({ viewport: { width: 390, height: 740 }, hasTouch: true, isMobile: true });

/** Puts a finger on a slider, at `fraction` of its track, and moves it by so many pixels. */
async function swipe(page: Page, knob: find.Knob, fraction: number, across: number, down: number): Promise<void> {
  await find.slider(page, knob).scrollIntoViewIfNeeded();
  const track = await find.slider(page, knob).boundingBox();
  if (track === null) throw new Error(`The ${knob} slider is not on show.`);
  const browser = await page.context().newCDPSession(page);
  const at = (part: number) => [{ x: track.x + 8 + fraction * (track.width - 16) + part * across, y: track.y + track.height / 2 + part * down }];
  await browser.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: at(0) });
  for (let step = 1; step <= 10; step++) await browser.send("Input.dispatchTouchEvent", { type: "touchMove", touchPoints: at(step / 10) });
  await browser.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
}

test("the ranking comes first, and stays in view while the sheet's sliders move it", async ({ page, demo }, { outputDir }) => {
  await act.open(page, demo);
  await expect(find.rows(page).nth(4).locator(".rank")).toBeInViewport({ ratio: 1 });
  await find.button(page, "Day before").tap();
  await act.settled(page);
  const live = await find.products(page);
  await find.button(page, "Adjust").tap();
  await swipe(page, "View weight", 0.1, 150, 4);
  await expect.poll(() => Number(find.parameter(page, "view"))).toBeGreaterThan(0.5);
  await expect.poll(() => find.products(page)).not.toEqual(live);
  await page.screenshot({ path: `${outputDir}/sheet.png` });
  const [row, sheet] = [await find.rows(page).nth(2).boundingBox(), await page.getByRole("region", { name: "Formula" }).boundingBox()];
  expect((row?.y ?? NaN) + (row?.height ?? NaN)).toBeLessThan(sheet?.y ?? NaN);
  await check.accessible(page);
});

test("a scroll that starts on a slider scrolls, and changes no weight", async ({ page, demo }) => {
  await act.open(page, demo);
  await find.button(page, "Adjust").tap();
  const controls = page.locator(".controls");
  for (const fraction of [0.1, 0.8]) {
    await controls.evaluate((sheet) => sheet.scrollTo(0, 0));
    await swipe(page, "View weight", fraction, 9, -90);
    await expect.poll(() => controls.evaluate((sheet) => sheet.scrollTop)).toBeGreaterThan(20);
  }
  await find.choice(page, "COUNT").check();
  await expect(page).toHaveURL(/mode=count&view=0\.1&/);
  await expect(find.slider(page, "View weight")).toHaveValue("0.1");
});

test("a tapped tab shows at once, and Compare fits", async ({ page, demo }) => {
  await act.open(page, demo);
  await answers.link(page, "Compare").tap();
  await expect(answers.figure(page, "LINEAR and LOG")).toBeInViewport();
  for (const mode of ["LINEAR", "LOG", "COUNT"]) {
    const column = await page.getByRole("list", { name: mode }).boundingBox();
    expect((column?.x ?? NaN) + (column?.width ?? NaN)).toBeLessThanOrEqual(390);
  }
  await check.fitsItsWidth(page);
});
