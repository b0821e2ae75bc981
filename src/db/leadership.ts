import { randomInt } from "node:crypto";
import type pg from "pg";
import type { Log } from "../config/log.ts";
import { SILENCE_MS } from "./connection.ts";
import { Prisma } from "./generated/client.ts";
import { LOCKS } from "./locks.ts";

/** One spell of leading. */
export interface Term {
  /** Aborts when this process learns that the term is over. One that is paused or cut off learns it late. */
  signal: AbortSignal;
  /** A condition for a statement on any connection: whether Postgres holds the term to be still running. */
  isRunning: Prisma.Sql;
  /** For work that has found that it is not. */
  end(): void;
}

export type LeadingWork = (term: Term) => Promise<void>;

const BID = "SELECT pg_advisory_lock($1::int, $2::int) WHERE pg_try_advisory_lock($1::int)";
const RESIGN = "SELECT pg_advisory_unlock($1::int, $2::int), pg_advisory_unlock($1::int)";

/** This process's bid to lead. The lock belongs to a connection, so Postgres frees it however the holder goes. */
export class Leadership {
  readonly #work: LeadingWork;
  readonly #log: Log;
  /** Names a second lock, which the connection takes and loses together with the lead. */
  #key = 0;
  #term: AbortController | undefined;
  #working: Promise<void> | undefined;
  #retired = false;
  /** Whether it led when its connection last broke. */
  #wasLeader = false;
  /** It makes no bid before this, by `performance.now()`. */
  #bidFrom = 0;

  constructor(work: LeadingWork, log: Log) {
    this.#work = work;
    this.#log = log;
  }

  get waiting(): boolean {
    return !this.#retired && (this.#term?.signal.aborted ?? true);
  }

  /** One attempt. A term starts only once the work of the last has ended, so two never overlap in this process. */
  async compete(client: pg.Client): Promise<void> {
    if (!this.waiting || this.#working || performance.now() < this.#bidFrom) return;
    if (this.#term) {
      // The work failed or ended while the lock was held. Letting go gives another process its chance.
      await client.query(RESIGN, [LOCKS.leading, this.#key]);
      this.#term = undefined;
      return;
    }
    this.#key = randomInt(2 ** 31);
    const won = await client.query(BID, [LOCKS.leading, this.#key]);
    if (won.rowCount === 0 || this.#retired) return;
    this.#term = new AbortController();
    this.#log.info("lead_taken");
    this.#working = this.#serve(this.#term).finally(() => (this.#working = undefined));
  }

  /** The connection is gone, and the lock with it. */
  lose(): void {
    if (!this.waiting && !this.#retired) this.#log.warn("lead_lost");
    this.#wasLeader = this.#term !== undefined;
    this.#term?.abort();
    this.#term = undefined;
  }

  /** A restart of Postgres frees the lock even of a leader that is cut off, so the others give it time to notice. */
  reconnected(): void {
    if (!this.#wasLeader) this.#bidFrom = performance.now() + SILENCE_MS;
  }

  async retire(): Promise<void> {
    this.#retired = true;
    this.#term?.abort();
    await this.#working;
  }

  async #serve(term: AbortController): Promise<void> {
    const isRunning = Prisma.sql`(SELECT NOT pg_try_advisory_xact_lock_shared(${LOCKS.leading}::int, ${this.#key}::int))`;
    try {
      await this.#work({ signal: term.signal, isRunning, end: () => term.abort() });
    } catch (error) {
      if (!term.signal.aborted) this.#log.error({ error }, "leading_failed");
      term.abort();
    }
  }
}
