import * as act from "../support/act";
import * as answers from "../support/answers";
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

test("the shelf shows pictures and prices, the draft beside the live one, and moves with a slider", async ({ page, demo }) => {
  await act.open(page, demo);
  await find.button(page, "Day before").click();
  await act.settled(page);
  const live = await find.products(page);
  await find.choice(page, "Shelf").check();
  await expect.poll(() => answers.column(page, "Draft shelf")).toEqual(live);
  const first = page.getByRole("list", { name: "Draft shelf" }).getByRole("listitem").first();
  await expect(first.locator("img")).not.toHaveJSProperty("naturalWidth", 0);
  await expect(first.locator(".price")).toHaveText(/\d,\d00/);

  await act.grab(page, "Order weight", 0);
  await expect.poll(() => answers.column(page, "Draft shelf")).not.toEqual(live);
  await page.mouse.up();
  await act.settled(page);
  const draft = await answers.column(page, "Draft shelf");
  expect(await answers.column(page, "Live shelf")).toEqual(live);
  await page.goto(page.url().replace("show=shelf", ""));
  await check.order(page, draft);
});
