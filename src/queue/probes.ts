// Each time its queue runs empty, BullMQ's worker asks Postgres three more questions, which is as many as a wake-up needs.
// Their answers are usually known. A statement that is not recognised here simply goes to Postgres.
import type pg from "pg";

/** Deputy delays no job and limits no rate. */
const ASKS_WHEN = /\bnext_(delay|signal)\(/;
const ASKS_IF_WAITING = /\bAS present\b/;
const FETCHES = /\bFROM move_to_(active|completed_fetch)\(/;

export interface Probes {
  /** For the connection on which the worker is about to listen for new jobs. */
  watch(client: pg.PoolClient): void;
  /** A statement has failed, so a job that it was to fetch may still be there. */
  failed(): void;
  /** Call it for every statement, as it is about to be sent. */
  wouldFindNothing(sql: string): boolean;
}

export function createProbes(): Probes {
  /** Whether a job may have been added since the worker last began to fetch one. */
  let mayHaveJob = true;
  /** The worker may fetch between connecting and listening, and it first asks once it listens. Until then it heard nothing. */
  let hasAsked = false;
  const hear = (): void => void (mayHaveJob = true);
  return {
    watch(client) {
      hasAsked = false;
      client.off("notification", hear).on("notification", hear);
    },
    failed: hear,
    wouldFindNothing(sql) {
      if (FETCHES.test(sql)) mayHaveJob = false;
      if (!ASKS_IF_WAITING.test(sql)) return ASKS_WHEN.test(sql);
      const isKnown = hasAsked && !mayHaveJob;
      hasAsked = true;
      return isKnown;
    },
  };
}
