import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

import { defineConfig } from "@playwright/test";

function findChromium(): string {
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const onPath = (process.env.PATH ?? "").split(delimiter).flatMap((folder) => names.map((name) => join(folder, name)));
  const onMac = ["Chromium", "Google Chrome"].map((name) => `/Applications/${name}.app/Contents/MacOS/${name}`);
  const found = process.env.CHROMIUM_BIN ?? [...onPath, ...onMac].find((path) => existsSync(path));
  if (found === undefined) throw new Error("Chromium was not found. Install it, or set CHROMIUM_BIN to its path.");
  return found;
}

export default defineConfig({
  projects: ["tests", "bench"].map((name) => ({ name, testDir: name })),
  forbidOnly: true,
  // Each worker runs a browser, a server and a Redis.
  workers: 1,
  timeout: 90_000,
  expect: { timeout: 15_000 },
  reporter: "list",
  use: {
    locale: "en-US",
    viewport: { width: 1440, height: 900 },
    screenshot: "only-on-failure",
    actionTimeout: 30_000,
    launchOptions: { executablePath: findChromium() },
  },
});
