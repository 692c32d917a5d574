import * as act from "../support/act";
import * as find from "../support/find";
import { expect, test } from "../support/fixtures";

test("assets need no key, and are revalidated by their content", async ({ request, demo }) => {
  const types = { "ranking_lab_bg.wasm": "application/wasm", "ranking_lab.js": "text/javascript", "ranking_lab.css": "text/css" };
  for (const [name, type] of Object.entries(types)) {
    const address = `${demo.url}/pkg/${name}`;
    const headers = (await request.get(address)).headers();
    expect(headers).toMatchObject({ "content-type": type, "cache-control": "no-cache" });
    expect((await request.get(address, { headers: { "if-none-match": headers.etag ?? "" } })).status()).toBe(304);
    expect((await request.get(address, { headers: { "if-none-match": '"older"' } })).status()).toBe(200);
  }
  expect((await request.get(`${demo.url}/pkg/missing.js`)).status()).toBe(404);
});

test("pages carry a content security policy, and end with sign-out", async ({ page, demo }) => {
  await act.open(page, demo);
  const policy = (await page.request.get(demo.url)).headers()["content-security-policy"];
  expect(policy).toMatch(/script-src 'self' 'nonce-[^']+' 'wasm-unsafe-eval';/);
  await find.button(page, "Sign out").click();
  await expect(page).toHaveURL(/sign-in/);
  await page.goto(demo.url);
  await expect(page).toHaveURL(/sign-in/);
});

test("a socket reports an unreadable message, and closes on one past the limit", async ({ page, demo }) => {
  await act.open(page, demo);
  const outcome = (bytes: number): Promise<string> =>
    page.evaluate(
      (bytes) =>
        new Promise<string>((resolve) => {
          const socket = new WebSocket(`ws://${location.host}/fn/watch`);
          socket.onopen = () => socket.send(new Uint8Array(bytes));
          socket.onclose = () => resolve("closed");
          socket.onmessage = async ({ data }: MessageEvent<Blob>) => {
            if ((await data.text()).includes("reload")) resolve("reported");
          };
        }),
      bytes,
    );
  expect(await outcome(100)).toBe("reported");
  expect(await outcome(200_000)).toBe("closed");
});

test("pages are compressed, and an unknown one leads back to the Lab", async ({ page, demo, expectedErrors }) => {
  expectedErrors.push(/^Failed to load resource: .* 404/);
  await act.open(page, demo);
  expect((await page.reload())?.headers()["content-encoding"]).toBe("gzip");
  expect((await page.goto(`${demo.url}/no/such/page`))?.status()).toBe(404);
  await act.hydrated(page);
  await expect(page.getByRole("heading", { name: "There is no such page" })).toBeVisible();
  await page.getByRole("link", { name: "Open the Lab" }).click();
  await expect(find.rows(page)).toHaveCount(20);
});
