import type pg from "pg";
import type { Log } from "../config/log.ts";
import { LOCKS } from "./locks.ts";

export type LeadingWork = (signal: AbortSignal) => Promise<void>;

/** This process's bid to lead. The lock belongs to a connection, so Postgres frees it however the holder goes. */
export class Leadership {
  readonly #work: LeadingWork;
  readonly #log: Log;
  #term: AbortController | undefined;
  #working: Promise<void> | undefined;
  #retired = false;

  constructor(work: LeadingWork, log: Log) {
    this.#work = work;
    this.#log = log;
  }

  get waiting(): boolean {
    return !this.#retired && (this.#term?.signal.aborted ?? true);
  }

  /** One attempt. A term starts only once the work of the last has ended, so two never overlap in this process. */
  async compete(client: pg.Client): Promise<void> {
    if (!this.waiting || this.#working) return;
    if (this.#term) {
      // The work failed while the lock was held. Letting go gives another process its chance.
      await client.query("SELECT pg_advisory_unlock($1)", [LOCKS.leading]);
      this.#term = undefined;
      return;
    }
    const won = await client.query("SELECT WHERE pg_try_advisory_lock($1)", [LOCKS.leading]);
    if (won.rowCount === 0 || this.#retired) return;
    this.#term = new AbortController();
    this.#log.info("lead_taken");
    this.#working = this.#serve(this.#term).finally(() => (this.#working = undefined));
  }

  /** The connection is gone, and the lock with it. */
  lose(): void {
    if (!this.waiting && !this.#retired) this.#log.warn("lead_lost");
    this.#term?.abort();
    this.#term = undefined;
  }

  async retire(): Promise<void> {
    this.#retired = true;
    this.#term?.abort();
    await this.#working;
  }

  async #serve(term: AbortController): Promise<void> {
    try {
      await this.#work(term.signal);
    } catch (error) {
      if (!term.signal.aborted) this.#log.error({ error }, "leading_failed");
      term.abort();
    }
  }
}
