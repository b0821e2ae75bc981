import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { anyone, hasApiToken } from "../http/access.ts";
import { route } from "../http/route.ts";

const ANSWER_WITHIN_MS = 2000;

const State = z.enum(["ok", "down"]);
const Health = z.object({
  status: z.enum(["ok", "degraded", "down"]).describe("`degraded`: a messenger has a fault. `down` answers 503."),
  database: State,
  queue: State,
  messengers: z.record(z.string(), z.string()).describe("For each messenger, `ok` or its fault."),
});

async function stateOf(check: PromiseLike<unknown>): Promise<z.output<typeof State>> {
  const late = sleep(ANSWER_WITHIN_MS, false, { ref: false });
  return (await Promise.race([check, late]).catch(() => false)) === false ? "down" : "ok";
}

export const healthRoutes = [
  route({
    method: "GET",
    path: "/healthz",
    summary: "Whether the database, the queue and each messenger work",
    access: anyone,
    response: Health,
    async handle({ services: { store, signals, wakeups, messengers } }) {
      const pools = Promise.all([store.db.$executeRaw`SELECT`, store.hot.$executeRaw`SELECT`]);
      const [database, queue] = await Promise.all([
        stateOf(pools.then(() => signals.isConnected())),
        stateOf(wakeups.check()),
      ]);
      const faults = [...messengers.values()].map((messenger) => [messenger.name, messenger.fault() ?? "ok"] as const);
      const parts = { database, queue, messengers: Object.fromEntries(faults) };
      if (database === "down" || queue === "down") return Response.json({ status: "down", ...parts }, { status: 503 });
      return { status: faults.every(([, fault]) => fault === "ok") ? "ok" : "degraded", ...parts } as const;
    },
  }),
  route({
    method: "GET",
    path: "/metrics",
    summary: "Figures for Prometheus",
    access: ({ request, services }) => hasApiToken(request, services) || undefined,
    produces: "text/plain",
    handle: async ({ services }) => (await import("./metrics.ts")).scrape(services),
  }),
];
