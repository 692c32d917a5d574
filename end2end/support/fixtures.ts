/** `test`, with servers on request. Any error on a page's console fails the test. */

import { test as base } from "@playwright/test";

import { Nginx, Postgres, Server } from "./processes";
import { Storefront } from "./storefront";

interface TestFixtures {
  /** An empty store and a running Redis for this test alone. The test starts the server. */
  server: Server;
  /** The test starts it. */
  nginx: Nginx;
  /** An empty database. Name it before the servers that use it, so that it outlives them. */
  postgres: Postgres;
  /** A second instance on the store of `server`. The test starts it. */
  twin: Server;
  /** The test gives it its HTML. */
  storefront: Storefront;
  /** Add a pattern here for a message that the browser itself prints in this test. */
  expectedErrors: RegExp[];
}

interface WorkerFixtures {
  /** The generated shop, shared between tests. Change nothing in it. */
  demo: Server;
}

async function withServer(use: (server: Server) => Promise<void>): Promise<void> {
  const server = new Server();
  try {
    await server.redis.start();
    await use(server);
  } finally {
    await server.dispose();
  }
}

export const test = base.extend<TestFixtures, WorkerFixtures>({
  server: ({ context }, use) =>
    withServer(async (server) => {
      await use(server);
      // A page that outlived its server would report the lost connection.
      await Promise.all(context.pages().map((page) => page.close()));
    }),

  twin: ({ context, server }, use) =>
    withServer(async (twin) => {
      await use(Object.assign(twin, { data: server.data, key: server.key }));
      await Promise.all(context.pages().map((page) => page.close()));
    }),

  nginx: async ({ context }, use) => {
    const nginx = new Nginx();
    await use(nginx);
    await Promise.all(context.pages().map((page) => page.close()));
    await nginx.dispose();
  },

  postgres: async ({}, use) => {
    const postgres = new Postgres();
    try {
      await postgres.start();
      await use(postgres);
    } finally {
      await postgres.dispose();
    }
  },

  storefront: async ({}, use) => {
    const storefront = new Storefront();
    await storefront.start();
    await use(storefront);
    storefront.dispose();
  },

  demo: [
    ({}, use) =>
      withServer(async (server) => {
        await server.start(["--demo"]);
        await use(server);
      }),
    { scope: "worker", timeout: 120_000 },
  ],

  expectedErrors: ({}, use) => use([]),

  context: async ({ context, expectedErrors }, use) => {
    const errors: string[] = [];
    context.on("weberror", (error) => errors.push(String(error.error())));
    context.on("console", (message) => {
      if (message.type() === "error") errors.push(message.text());
    });
    await use(context);
    base.expect(errors.filter((error) => !expectedErrors.some((pattern) => pattern.test(error)))).toEqual([]);
  },
});

export { expect } from "@playwright/test";
