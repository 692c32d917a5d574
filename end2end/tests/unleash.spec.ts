import { once } from "node:events";

import { InMemStorageProvider, Unleash } from "unleash-client";

import { expect, test } from "../support/fixtures";
import { stock } from "../support/shop";

interface Experiment {
  plan: { name: string; traffic: number; arms: { name: string; weight: number }[] };
}

/** Unleash's own SDK, offline, with the flag as its server hands it out: the variants sorted by name. */
async function unleashWith({ plan }: Experiment, url: string): Promise<Unleash> {
  const variants = plan.arms.map(({ name, weight }) => ({ name, weight })).sort((a, b) => a.name.localeCompare(b.name));
  const parameters = { groupId: plan.name, rollout: String(plan.traffic), stickiness: "userId" };
  const strategies = [{ name: "flexibleRollout", constraints: [], parameters, variants }];
  const unleash = new Unleash({
    appName: "shop",
    url,
    refreshInterval: 0,
    disableMetrics: true,
    storageProvider: new InMemStorageProvider(),
    bootstrap: { data: [{ name: plan.name, enabled: true, strategies }] },
  });
  await once(unleash, "synchronized");
  return unleash;
}

const PLANS: Record<string, number>[] = [
  { old: 1, new: 1 },
  { "b-1": 1, b_1: 1, b1: 1, "10": 2, "9": 2 },
];

for (const weights of PLANS) {
  test(`users get the arms that Unleash gives them: ${Object.keys(weights).join()}`, async ({ server, request }) => {
    await stock(server);
    await server.start();
    const headers = { authorization: `Bearer ${server.key}` };
    const arms = Object.entries(weights).map(([name, weight], place) => ({ name, weight, formula: { carry: place / 10 } }));
    const data = { name: "shelf", traffic: 80, metric: "conversion", arms };
    const experiment = (await (await request.post(`${server.url}/api/v1/experiments`, { headers, data })).json()) as Experiment;
    expect(experiment.plan.arms.reduce((total, arm) => total + arm.weight, 0)).toBe(1000);

    const unleash = await unleashWith(experiment, server.url);
    const users = Array.from({ length: 400 }, (_, number) => `user-${number}`);
    const expected = users.map((userId) => unleash.getVariant("shelf", { userId }).name);
    unleash.destroy();
    expect(new Set(expected).size).toBe(arms.length + 1);
    const armOf = async (user: string) => {
      const response = await request.get(`${server.url}/api/v1/rankings?size=1&user=${user}`, { headers });
      return ((await response.json()) as { arm?: string }).arm ?? "disabled";
    };
    expect(await Promise.all(users.map(armOf))).toEqual(expected);
  });
}
