import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { checkDisk, Disk } from "../db/disk.ts";
import { anyone, hasApiToken } from "../http/access.ts";
import { route } from "../http/route.ts";

const ANSWER_WITHIN_MS = 2000;

const State = z.enum(["ok", "down"]);
const Health = z.object({
  status: z
    .enum(["ok", "degraded", "down"])
    .describe("`degraded`: a messenger has a fault, or the disk is low. `down` answers 503."),
  database: State,
  queue: State,
  disk: Disk.describe("Room for the database. Only an embedded one can be seen to be `low`."),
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
    summary: "Whether the database, its disk, the queue and each messenger work",
    access: anyone,
    response: Health,
    async handle({ services: { config, store, signals, wakeups, messengers } }) {
      const pools = Promise.all([store.db.$executeRaw`SELECT`, store.hot.$executeRaw`SELECT`]);
      const [database, queue, disk] = await Promise.all([
        stateOf(pools.then(() => signals.isConnected())),
        stateOf(wakeups.check()),
        checkDisk(config, store.now()),
      ]);
      const faults = [...messengers.values()].map((messenger) => [messenger.name, messenger.fault() ?? "ok"] as const);
      const parts = { database, queue, disk, messengers: Object.fromEntries(faults) };
      if (database === "down" || queue === "down" || disk === "full")
        return Response.json({ status: "down", ...parts }, { status: 503 });
      const isSound = disk === "ok" && faults.every(([, fault]) => fault === "ok");
      return { status: isSound ? "ok" : "degraded", ...parts } as const;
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
