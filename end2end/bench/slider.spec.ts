/** Times a slider's input event to the painted rows, on the server that `bench/slider.py` names. */

import * as act from "../support/act";
import * as find from "../support/find";
import { test } from "../support/fixtures";

const { LAB_URL: url = "", LAB_KEY: key = "", LAB_ROWS: rows = "20" } = process.env;

test("slider input to painted rows", async ({ page }) => {
  await act.open(page, { url, key }, `/?top=${rows}`);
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
  console.log(`median ${at(0.5)}, p95 ${at(0.95)}, over ${times.length} steps`);
});
