// What a worker reads of its run. Each look is one statement, as each save is.

import * as z from "zod";
import type { Claims } from "../authority/token.ts";
import { CallStatus, Prisma } from "../db/generated/client.ts";
import { type Lookup, lookUp } from "../db/lookup.ts";
import type { Store } from "../db/store.ts";
import { Problem } from "../input/problem.ts";
import { type Snapshot, snapshotFor } from "../rules/snapshot.ts";
import { isPrivate } from "./audience.ts";
import type { Turn } from "./engine.ts";
import { Inbox } from "./inbox.ts";
import type { Run } from "./run.ts";
import type { Tool } from "./tools/tool.ts";
import { transcriptOf } from "./transcript/read.ts";
import type { Transcript } from "./transcript/transcript.ts";

const Calls = z.array(
  z.object({ id: z.string(), tool: z.string(), status: z.enum(CallStatus), fingerprint: z.string() }),
);

const rulesOf = (run: Run, { chain, toolLimits }: Claims, now: Date): Lookup<Snapshot | undefined> =>
  snapshotFor({ agentId: run.agentId, chain, toolLimits, direct: run.kind === "chat" && isPrivate(run) }, now);

const callsOf = ({ id }: Run): Lookup<z.output<typeof Calls>> => ({
  sql: Prisma.sql`SELECT to_json(ARRAY(
    SELECT row_to_json(c) FROM (SELECT id, tool, status, fingerprint FROM calls WHERE "runId" = ${id}) c))`,
  parse: (json) => Calls.parse(json),
});

const inboxOf = ({ id }: Run): Lookup<Inbox> => ({
  sql: Prisma.sql`SELECT inbox FROM runs WHERE id = ${id}`,
  parse(json) {
    const inbox = Inbox.safeParse(json ?? []).data;
    if (!inbox) throw new Problem("invalid", "what was stored of this request cannot be read. Send it again.");
    return inbox;
  },
});

/**
 * At the start of a turn. Calls and inbox are read together, so no call is seen to have ended without its news.
 * There is no snapshot if the agent is gone.
 */
export const firstLook = (
  store: Store,
  run: Run,
  claims: Claims,
): Promise<[Transcript, z.output<typeof Calls>, Inbox, Snapshot | undefined]> =>
  lookUp(store.hot, transcriptOf(run.sessionId), callsOf(run), inboxOf(run), rulesOf(run, claims, store.now()));

/** The rules as they stand now. It also brings the turn's inbox up to date. */
export async function lookAgain(turn: Turn): Promise<Snapshot> {
  const { engine, run, claims } = turn;
  const [snapshot, inbox] = await lookUp(engine.store.hot, rulesOf(run, claims, engine.store.now()), inboxOf(run));
  if (!snapshot) throw new Problem("missing", `the agent ${run.agentId} has been deleted.`);
  turn.inbox = inbox;
  turn.lastRules = snapshot;
  return snapshot;
}

const listed = new WeakMap<Snapshot, readonly Tool[]>();

/** Kept with the snapshot, since asking for an earlier revision's tools would have the process load every connection again. */
export async function toolsUnder({ engine }: Turn, snapshot: Snapshot): Promise<readonly Tool[]> {
  const tools = listed.get(snapshot) ?? (await engine.toolbox.list(snapshot.connectionsRevision, snapshot.logins));
  listed.set(snapshot, tools);
  return tools;
}
