// What every record's routes share: an ETag, conditional writes, and a rehearsal that says what else a write would do.
import { hash } from "node:crypto";
import * as z from "zod";
import type { Services } from "../chat/services.ts";
import { lockTeam } from "../db/locks.ts";
import type { Store, Tx } from "../db/store.ts";
import { Problem } from "../input/problem.ts";
import { watchEffects } from "../reports/effects.ts";
import { isObject, type Json, objectOf, printJson, sortKeys } from "../text/json.ts";
import type { Actor } from "./access.ts";

/** The record that a request is about. */
interface Target {
  services: Services;
  actor: Actor;
  /** From the path, or else the body. A new record may have none yet. */
  id: string | undefined;
  body: Json;
}

export interface RecordKind {
  name: string;
  /** The field that names a record, if not `id`. */
  key?: string;
  /** The paths of what Deputy reports and nobody edits. They have no bearing on the ETag. */
  reported?: string[];
  /**
   * The record as its routes answer it. If there is none, nothing or a `missing` problem.
   * The team's lock is held. A kind that can be written without that lock takes its own here.
   */
  read(tx: Tx, target: Target): Promise<object | undefined>;
}

/** `store.transact` for a route's write. `effectsOf` adds what a rehearsal should say of the result. */
export type Transact = <T>(work: (tx: Tx) => Promise<T>, effectsOf?: (result: T) => string[]) => Promise<T>;

export const DryRun = z.object({
  dryRun: z
    .stringbool("expected true or false")
    .optional()
    .describe("Save nothing, and answer `{effects}`: what else this would change."),
});

export function etagOf({ reported = [] }: RecordKind, record: unknown): string {
  const edited = (value: Json, within: string): Json =>
    Object.fromEntries(
      Object.entries(value)
        .filter(([key]) => !reported.includes(within + key))
        .map(([key, inner]) => [key, isObject(inner) ? edited(inner, `${within}${key}.`) : inner]),
    );
  return `"${hash("sha256", printJson(sortKeys(edited(objectOf(record), ""))), "base64url").slice(0, 22)}"`;
}

interface Editing {
  services: Services;
  request: Request;
  actor: unknown;
  params: unknown;
  body: unknown;
  dryRun: boolean;
}

/** Calls a route's handler with a transaction that keeps the request's conditions, and that a rehearsal rolls back. */
export async function withEdits(
  { services, request, dryRun, ...call }: Editing,
  kind: RecordKind | undefined,
  handle: (transact: Transact) => unknown,
): Promise<unknown> {
  const { store } = services;
  // Only people's routes have records and rehearsals.
  const actor = call.actor as Actor;
  const body = objectOf(call.body);
  const key = kind?.key ?? "id";
  const named = objectOf(call.params)[key] ?? body[key];
  const id = typeof named === "string" ? named : undefined;
  if (kind && body[key] !== undefined && body[key] !== named)
    throw new Problem("invalid", `${key}: expected "${id}", as in the path`);
  const isConditional =
    request.method !== "GET" && ["if-match", "if-none-match"].some((name) => request.headers.has(name));
  const check =
    kind && isConditional
      ? (tx: Tx) => checkConditions(tx, kind, { services, actor, id, body }, request.headers)
      : undefined;
  const transact: Transact = dryRun
    ? rehearsing(store, actor, kind && `${kind.name}:${id}`)
    : (work) => store.transact(work);
  let begun = false;
  try {
    return await handle((work, effectsOf) =>
      transact(async (tx) => {
        begun = true;
        await check?.(tx);
        return work(tx);
      }, effectsOf),
    );
  } catch (error) {
    if (error instanceof Rehearsed) return Response.json({ effects: error.effects });
    // What went wrong before the write may be only that the request is stale, which is the better thing to say.
    if (error instanceof Problem && check && !begun) await store.transact(check);
    throw error;
  }
}

/** A proxy that compresses an answer marks its tag as weak, so that mark is passed over. */
const isListed = (header: string, etag: string | undefined): boolean =>
  etag !== undefined && header.split(",").some((given) => ["*", etag].includes(given.trim().replace(/^W\//, "")));

/** Runs first in the write's transaction, so what it has checked holds until the write commits. */
async function checkConditions(tx: Tx, kind: RecordKind, target: Target, headers: Headers): Promise<void> {
  const [match, noneMatch] = [headers.get("if-match"), headers.get("if-none-match")];
  await lockTeam(tx);
  const current = await kind.read(tx, target).catch((error: unknown) => {
    if (error instanceof Problem && error.kind === "missing") return undefined;
    throw error;
  });
  const etag = current && etagOf(kind, current);
  if (match !== null && !isListed(match, etag))
    throw new Problem("stale", `Someone has ${etag ? "changed" : "deleted"} the ${kind.name} since you read it.`);
  if (noneMatch === null || !isListed(noneMatch, etag)) return;
  const taken = `That ${kind.name} exists already, and saving would replace it.`;
  throw new Problem("stale", taken, { [target.id ? (kind.key ?? "id") : "title"]: taken });
}

/** Thrown to roll a rehearsal back, and to skip whatever its route would do after a commit. */
class Rehearsed extends Error {
  readonly effects: string[];

  constructor(effects: string[]) {
    super("A rehearsal has ended.");
    this.effects = effects;
  }
}

const REHEARSAL_TRIES = 5;

/** Does the real write, and always throws: `Rehearsed`, or what the write threw. */
function rehearsing(store: Store, actor: Actor, record?: string): Transact {
  return async (work, effectsOf) => {
    for (let tries = 1; ; tries++) {
      try {
        return await store.transact(async (tx) => {
          // With one view of the database throughout, what others do meanwhile is not taken for an effect.
          await tx.db.$executeRaw`SET TRANSACTION ISOLATION LEVEL REPEATABLE READ`;
          const effectsSoFar = await watchEffects(tx, actor, record);
          const result = await work(tx);
          throw new Rehearsed([...(effectsOf?.(result) ?? []), ...(await effectsSoFar())]);
        });
      } catch (error) {
        if (tries === REHEARSAL_TRIES || !metAnotherWrite(error)) throw error;
      }
    }
  };
}

/** Postgres's 40001, as Prisma reports it for its own queries and for plain SQL. */
const metAnotherWrite = (error: unknown): boolean =>
  error instanceof Error && "code" in error && (error.code === "P2034" || error.message.includes("40001"));
