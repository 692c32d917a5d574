/** Times a slider's input event to the painted rows, on generated shops. Use a release binary. */

import { randomInt } from "node:crypto";

import * as act from "../support/act";
import * as find from "../support/find";
import { test } from "../support/fixtures";

for (const [products, top] of [
  [100_000, 20],
  [100_000, 100],
  [1_000_000, 20],
]) {
  test(`slider input to painted rows: ${products} products, ${top} rows`, async ({ page, server }) => {
    test.setTimeout(300_000);
    await server.run("generate", "--products", String(products), "--days", "30", "--seed", String(randomInt(10_000)));
    await server.start();
    // A server that has just started is loading its boards into Redis.
    await page.waitForTimeout(products === 100_000 ? 5_000 : 20_000);
    await act.open(page, server, `/?top=${top}`);
    await act.drag(page, "View weight", 0.5);
    const times = await find.slider(page, "View weight").evaluate(async (slider: HTMLInputElement) => {
      const ranking = document.querySelector(".ranking") as Element;
      const answered = (): Promise<void> =>
        new Promise((resolve) => {
          const observer = new MutationObserver(() => {
            if (ranking.ariaBusy === "true") return;
            observer.disconnect();
            resolve();
          });
          observer.observe(ranking, { attributeFilter: ["aria-busy"] });
        });
      // A task queued from a frame's callback runs once that frame is painted.
      const painted = (): Promise<void> => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));

      const times: number[] = [];
      for (let step = 0; step < 300; step++) {
        slider.valueAsNumber = Math.abs((step % 200) - 100) / 100;
        const start = performance.now();
        const answer = answered();
        slider.dispatchEvent(new Event("input", { bubbles: true }));
        await answer;
        await painted();
        times.push(performance.now() - start);
      }
      return times.sort((a, b) => a - b);
    });
    const at = (share: number): string => `${times[Math.floor(times.length * share)]?.toFixed(1)} ms`;
    console.log(`${products} products, ${top} rows: median ${at(0.5)}, p95 ${at(0.95)}, over ${times.length} steps`);
  });
}
