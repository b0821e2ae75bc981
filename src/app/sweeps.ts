import { expireGrants } from "../agents/grants.ts";
import { sealAudit } from "../audit/seal.ts";
import { expireDialogues } from "../chat/groups/dialogues.ts";
import { expireRemarks } from "../chat/groups/remarks.ts";
import type { Signal } from "../db/signals.ts";
import { expireDecisions } from "../decisions/choose.ts";
import { indexHistory } from "../history/indexing.ts";
import { sweepJobs } from "../jobs/fire.ts";
import { pruneIncidents } from "../ops/incidents.ts";
import { sweepIncidents } from "../ops/triage.ts";
import { Lanes } from "../queue/lanes.ts";
import { prune } from "../retention/prune.ts";
import { sweepLostCalls } from "../runs/calls/end.ts";
import { sweepChildren } from "../runs/children.ts";
import { dueSessions } from "../runs/lease.ts";
import { HOUR_MS, pause } from "../time/time.ts";
import type { OpenServices } from "./services.ts";

const LATEST_FIRST_SWEEP_MS = 60_000;

interface Sweep {
  name: string;
  everyMs: number;
  /** It also runs as soon as this is signalled. */
  on?: Signal["topic"];
  /** A signal does not wait for the pass that is under way, since that may be waiting for another system. */
  overlaps?: boolean;
  /** Every worker sweeps, so two at once must be harmless. */
  run(services: OpenServices, signal?: AbortSignal): Promise<unknown>;
}

export const SWEEPS: Sweep[] = [
  {
    name: "runs",
    everyMs: 500,
    async run({ store, wakeups }) {
      for (const sessionId of await dueSessions(store.hot)) wakeups.wake(sessionId);
    },
  },
  { name: "jobs", everyMs: 500, on: "jobs", run: sweepJobs },
  { name: "incidents", everyMs: 1000, run: sweepIncidents },
  { name: "old incidents", everyMs: HOUR_MS, run: ({ store }) => pruneIncidents(store) },
  { name: "children", everyMs: 2000, run: sweepChildren },
  {
    name: "logins",
    everyMs: 5000,
    on: "logins",
    overlaps: true,
    run: ({ connections }, signal) => connections.logins.sweep(signal),
  },
  { name: "decisions", everyMs: 5000, run: expireDecisions },
  { name: "history", everyMs: 5000, run: ({ store }, signal) => indexHistory(store.db, signal) },
  { name: "grants", everyMs: 5000, run: ({ store }) => expireGrants(store) },
  { name: "remarks", everyMs: 60_000, run: ({ store }) => expireRemarks(store) },
  { name: "dialogues", everyMs: 60_000, run: ({ store }) => expireDialogues(store) },
  { name: "lost calls", everyMs: 60_000, run: sweepLostCalls },
  { name: "audit", everyMs: 1000, run: ({ store, config }) => sealAudit(store, config.DEPUTY_SECRET) },
  { name: "pruning", everyMs: HOUR_MS, run: prune },
];

/** Finds whatever has fallen due, until the signal aborts. None of it calls a model. */
export async function keepSweeping(services: OpenServices, signal: AbortSignal): Promise<void> {
  const lanes = new Lanes(() => signal.aborted);

  async function repeat(sweep: Sweep): Promise<void> {
    async function pass(): Promise<false> {
      await sweep
        .run(services, signal)
        .catch((error: unknown) => services.log.warn({ error, sweep: sweep.name }, "sweep_failed"));
      return false;
    }
    let passes = 0;
    const run = (): Promise<unknown> | undefined =>
      lanes.nudge(`${sweep.name} ${sweep.overlaps ? passes++ : ""}`, pass);
    const stopListening = sweep.on && services.signals.on(sweep.on, () => void run());
    // Nothing competes with the first replies after a start, and no two sweeps keep step.
    await pause(Math.min(sweep.everyMs, LATEST_FIRST_SWEEP_MS) * (0.5 + Math.random() / 2), signal);
    while (!signal.aborted) {
      await run();
      await pause(sweep.everyMs, signal);
    }
    stopListening?.();
  }
  await Promise.all(SWEEPS.map(repeat));
  await lanes.idle();
}
