import * as act from "../support/act";
import * as check from "../support/check";
import * as find from "../support/find";
import { expect, test } from "../support/fixtures";

test("the demo is labelled, and each mode crowns another product", async ({ page, demo }) => {
  await act.open(page, demo);
  await expect(page.getByText("Generated data")).toBeVisible();
  const winners = new Set<string | undefined>();
  for (const mode of ["LINEAR", "LOG", "COUNT"]) {
    await act.choose(page, mode);
    winners.add((await find.products(page))[0]);
  }
  expect(winners.size).toBe(3);
});

test("after quick drags the page is the scratch set of the last formula", async ({ page, demo }) => {
  await act.open(page, demo, "/?top=100");
  await find.button(page, "Day before").click();
  await act.drag(page, "View weight", 0.9);
  await act.drag(page, "Order weight", 0.1);
  await act.drag(page, "Carry-over", 0.8);
  await expect(find.rows(page)).toHaveCount(100);
  await check.matchesScratch(page, demo);

  const dragged = await find.board(page);
  await page.reload();
  expect(await find.board(page)).toEqual(dragged);
});

for (const colorScheme of ["light", "dark"] as const) {
  for (const width of [1440, 390]) {
    test(`it is accessible and fits at ${width} pixels, ${colorScheme}`, async ({ page, demo }) => {
      await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
      await page.setViewportSize({ width, height: 900 });
      await act.open(page, demo, "/?mode=linear");
      await expect(page.getByText("Dropped out of the top 20")).toBeVisible();
      await check.fitsItsWidth(page);
      await check.accessible(page);
    });
  }
}
