// Calls that wait for a login. No tap settles it: a sign-in does, wherever it was begun. The gate then judges each call afresh.

import * as z from "zod";
import { groupBy } from "../../db/group-by.ts";
import { lockCaller } from "../../db/locks.ts";
import type { Tx } from "../../db/store.ts";
import { type LoginKey, lockLogin, SHARED } from "../../logins/logins.ts";
import { queueTasks } from "../../logins/tasks.ts";
import { type Line, link, notice } from "../../outbox/card.ts";
import { chatOf, isPrivate } from "../../runs/audience.ts";
import { endCall } from "../../runs/calls/end.ts";
import { tellRun } from "../../runs/inbox.ts";
import type { CallContext } from "../../runs/tools/call-context.ts";
import { failure, type Outcome } from "../../runs/tools/tool.ts";
import { someOf } from "../../text/text.ts";
import type { Closing, Decision, Kind } from "../kind.ts";
import { closeDecision, findDecisions, openDecision, tooManyCards } from "../lifecycle.ts";
import { dropCalls } from "./approval.ts";

/** A server that turns every new login away must not keep a person signing in. */
const MAX_SIGN_INS_A_RUN = 3;

/** How to sign in to a connection: by a link, or else with a token. */
export const Way = z.object({
  connection: z.string(),
  link: z.string().optional(),
  /** What follows `/connect <id>`, such as `<token>`. */
  token: z.string(),
});
export type Way = z.output<typeof Way>;

const Payload = z.object({
  way: Way,
  why: z.enum(["missing", "lost", "scope"]),
  shared: z.boolean(),
  /** The login that was not enough, if there was one. Any other releases the calls. */
  loginId: z.string().optional(),
  /** `args` is JSON text. */
  calls: z.array(z.object({ id: z.string(), tool: z.string(), args: z.string() })),
});
type Payload = z.output<typeof Payload>;

export type Need = Omit<Payload, "shared"> & { key: LoginKey };

export const signInsTo = (connectionId: string): string => `sign-in:${connectionId}:`;
const keyOf = ({ connectionId, holder }: LoginKey): string => signInsTo(connectionId) + holder;

export function wayLines({ connection, link: address, token }: Way): Line[] {
  if (!address)
    return [
      `Make a token at the service, and send me /connect ${connection} ${token} or paste it under My area in /console.`,
    ];
  return [
    link(address),
    "The link is yours alone. Its last page leads back here. If that page does not load, copy its address and send me /connect <address>.",
  ];
}

async function endCalls(tx: Tx, { payload }: Decision<Payload>, { status, outcome }: Closing): Promise<void> {
  const text = `Nobody signed in to ${payload.way.connection}, so the call was not made. ${outcome}`;
  const end = status === "expired" ? "expired" : "cancelled";
  const ids = payload.calls.map(({ id }) => id);
  for (const id of ids) await endCall(tx, id, { status: end, text });
  // Some may have been approved before their login was turned away.
  const approved = await tx.db.approval.findMany({ where: { id: { in: ids } } });
  for (const batch of groupBy(approved, ({ batchId }) => batchId).values()) await dropCalls(tx, batch, end, text);
}

export const signIn: Kind<Payload> = {
  name: "sign-in",
  payload: Payload,

  draw(_db, { id, decider, payload: { way, why, shared, calls } }, closing) {
    const { connection } = way;
    const reason = {
      missing: shared
        ? `${connection} needs an owner's sign-in, for everyone.`
        : `${connection} uses your own account.`,
      lost: `${connection} no longer accepts ${shared ? "the shared" : "your"} login.`,
      scope: `${connection} asks for more permissions than ${shared ? "the shared" : "your"} login has.`,
    }[why];
    const how = decider === "owners" ? [`Send me /connect ${connection} to sign in.`] : wayLines(way);
    return {
      title: `Sign in to ${connection}`,
      lines: closing
        ? [reason]
        : [`${reason} ${someOf(calls.map(({ tool }) => tool))} will go on once you have signed in.`, ...how],
      buttons: [[{ label: "Cancel", action: `no-sign-in:${id}` }]],
    };
  },

  choices: {
    "no-sign-in": {
      async settle({ tx, decision, by }) {
        const closing = { status: "cancelled", outcome: `Cancelled by ${by.name}.` };
        await endCalls(tx, decision, closing);
        return closing;
      },
    },
  },
  lapse: endCalls,
};

/** Parks calls until there is a login. A run's calls share one card. Needs the lock on the root caller. */
export async function awaitSignIn(tx: Tx, { run, snapshot }: CallContext, need: Need): Promise<Outcome> {
  const { key, way, why, loginId, calls } = need;
  await lockLogin(tx, key);
  const asked = await findDecisions(tx.db, signIn, { runId: run.id, key: keyOf(key) });
  const open = asked.find(({ status }) => status === "pending");
  if (open) {
    const data = { payload: { ...open.payload, calls: [...open.payload.calls, ...calls] } };
    await tx.db.decision.update({ where: { id: open.id }, data });
  } else {
    if (asked.length >= MAX_SIGN_INS_A_RUN)
      return failure(`The call was not made: ${key.connectionId} still has no login that it accepts.`);
    const rule = await tooManyCards(tx, run.root);
    if (rule) return { kind: "refused", rule };
    const shared = key.holder === SHARED;
    const theirs = !shared || snapshot.person?.role === "owner";
    const at = chatOf(run);
    const who = theirs ? `${snapshot.person?.name}, in our private chat,` : "an owner";
    await openDecision(tx, signIn, {
      root: run.root,
      runId: run.id,
      key: keyOf(key),
      decider: theirs ? run.root : "owners",
      payload: { way, why, shared, loginId, calls },
      chats: theirs && at && isPrivate(run) ? [at] : undefined,
      requester: {
        at,
        waiting: notice(`I have asked ${who} to sign in to ${key.connectionId}, and will go on after that.`),
        undelivered: `That could not be delivered. They can send me /connect ${key.connectionId} in private.`,
      },
    });
  }
  if (await tx.db.login.count({ where: { ...key, id: { not: loginId }, secret: { not: null } } }))
    await queueTasks(tx, { kind: "release", ...key });
  return { kind: "parked" };
}

/** Wakes the runs whose calls waited for this login. Needs the team's lock, since they may be several callers'. */
export async function releaseCalls(tx: Tx, key: LoginKey, loginId: string): Promise<void> {
  const where = { key: keyOf(key), status: "pending" };
  for (const { id, root } of await tx.db.decision.findMany({ where, orderBy: { root: "asc" } })) {
    await lockCaller(tx, root ?? "");
    const [decision] = await findDecisions(tx.db, signIn, { id });
    if (!decision || decision.payload.loginId === loginId) continue;
    if (!(await closeDecision(tx, decision, { status: "connected", outcome: "Signed in." }))) continue;
    for (const { id: callId, ...call } of decision.payload.calls) {
      const approved = await tx.db.approval.count({ where: { id: callId } });
      await tellRun(
        tx,
        decision.runId ?? "",
        { kind: "approved", callId, call: approved ? undefined : call },
        { awaited: true },
      );
      if (approved) await tx.db.call.update({ where: { id: callId }, data: { status: "approved" } });
    }
  }
}
