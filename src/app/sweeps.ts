import { expireApprovals, sweepLostCalls } from "../approvals/outcome.ts";
import { expireQuestions } from "../approvals/questions.ts";
import { sealAudit } from "../audit/seal.ts";
import { expireDialogues } from "../chat/groups/addressing.ts";
import { expireRemarks } from "../chat/groups/remarks.ts";
import { expireStrangers } from "../chat/joining/admission.ts";
import { expireGrants } from "../company/grants.ts";
import { HOUR_MS, pause } from "../config/time.ts";
import { sweepJobs } from "../jobs/fire.ts";
import { pruneIncidents } from "../ops/incidents.ts";
import { sweepIncidents } from "../ops/triage.ts";
import { expireProposals } from "../proposals/decide.ts";
import { sweepChildren } from "../runs/children.ts";
import { dueSessions } from "../runs/lease.ts";
import { prune } from "../runs/prune.ts";
import type { OpenServices } from "./services.ts";

const LATEST_FIRST_SWEEP_MS = 60_000;

interface Sweep {
  name: string;
  everyMs: number;
  /** Every worker sweeps, so two at once must be harmless. */
  run(services: OpenServices, signal?: AbortSignal): Promise<unknown>;
}

export const SWEEPS: Sweep[] = [
  {
    name: "runs",
    everyMs: 500,
    async run({ store, wakeups }) {
      for (const sessionId of await dueSessions(store.db)) wakeups.wake(sessionId);
    },
  },
  { name: "jobs", everyMs: 500, run: sweepJobs },
  { name: "incidents", everyMs: 1000, run: sweepIncidents },
  { name: "old incidents", everyMs: HOUR_MS, run: ({ store }) => pruneIncidents(store) },
  { name: "children", everyMs: 2000, run: ({ store }) => sweepChildren(store) },
  { name: "approvals", everyMs: 5000, run: ({ store }) => expireApprovals(store) },
  { name: "questions", everyMs: 5000, run: ({ store }) => expireQuestions(store) },
  { name: "proposals", everyMs: 30_000, run: ({ store }) => expireProposals(store) },
  { name: "grants", everyMs: 5000, run: ({ store }) => expireGrants(store) },
  { name: "strangers", everyMs: 60_000, run: ({ store }) => expireStrangers(store) },
  { name: "remarks", everyMs: 60_000, run: ({ store }) => expireRemarks(store) },
  { name: "dialogues", everyMs: 60_000, run: ({ store }) => expireDialogues(store) },
  { name: "lost calls", everyMs: 60_000, run: ({ store }) => sweepLostCalls(store) },
  { name: "audit", everyMs: 1000, run: ({ store, config }) => sealAudit(store, config.DEPUTY_SECRET) },
  { name: "pruning", everyMs: HOUR_MS, run: prune },
];

/** Finds whatever has fallen due, until the signal aborts. None of it calls a model. */
export async function keepSweeping(services: OpenServices, signal: AbortSignal): Promise<void> {
  async function repeat(sweep: Sweep): Promise<void> {
    // Nothing competes with the first replies after a start, and no two sweeps keep step.
    await pause(Math.min(sweep.everyMs, LATEST_FIRST_SWEEP_MS) * (0.5 + Math.random() / 2), signal);
    while (!signal.aborted) {
      await sweep
        .run(services, signal)
        .catch((error: unknown) => services.log.warn({ error, sweep: sweep.name }, "sweep_failed"));
      await pause(sweep.everyMs, signal);
    }
  }
  await Promise.all(SWEEPS.map(repeat));
}
