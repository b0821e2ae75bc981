// A question from an agent to its requester or to the owners. Its id is its call's. An answer approves nothing.

import * as z from "zod";
import { recordEvent } from "../../audit/events.ts";
import { isUnattended } from "../../authority/chain.ts";
import type { Tx } from "../../db/store.ts";
import { Problem } from "../../input/problem.ts";
import { type Line, notice } from "../../outbox/card.ts";
import { privateChats } from "../../outbox/chats.ts";
import { typedMarks } from "../../policy/marks.ts";
import { chatOf } from "../../runs/audience.ts";
import { endCall } from "../../runs/calls/end.ts";
import { getRun, runEvent } from "../../runs/run.ts";
import type { CallContext } from "../../runs/tools/call-context.ts";
import { type Outcome, result } from "../../runs/tools/tool.ts";
import { revealed } from "../../text/invisible.ts";
import { DAY_MS } from "../../time/time.ts";
import { showCallOutcome } from "../approving/without-card.ts";
import { awaitReply } from "../awaited-reply.ts";
import type { Chosen, Closing, Decision, Kind } from "../kind.ts";
import { openDecision, tooManyCards } from "../lifecycle.ts";
import { askerLines, audienceLine } from "../lines.ts";

const Payload = z.object({ text: z.string(), options: z.array(z.string()) });
type Payload = z.output<typeof Payload>;

async function settle({ tx, decision, by, input }: Chosen<Payload>): Promise<Closing> {
  const words = typeof input === "number" ? decision.payload.options[input] : input;
  if (words === undefined) throw new Problem("invalid", "There is no such option.");
  const closing = { status: "answered", outcome: `${by.name} answered: ${words}` };
  // An option is the model's own text, so tapping one vouches for no address in it.
  await report(tx, decision, closing, typeof input === "string" ? typedMarks(input) : []);
  return closing;
}

async function report(
  tx: Tx,
  { id, runId }: Decision<Payload>,
  { status, outcome }: Closing,
  marks?: string[],
): Promise<void> {
  const text = status === "expired" ? "Unanswered after 24 hours." : outcome;
  const ended = await endCall(tx, id, {
    status: status === "expired" || status === "cancelled" ? status : "done",
    text,
    isError: false,
    marks,
  });
  if (ended?.wasHeld) await showCallOutcome(tx, id);
  await recordEvent(tx, runEvent(await getRun(tx.db, runId ?? ""), "question_closed", { call: id, status }));
}

export const question: Kind<Payload> = {
  name: "question",
  payload: Payload,

  async draw(db, { id, runId, decider, payload: { text, options } }) {
    const run = await getRun(db, runId ?? "");
    const agent = await db.agent.findUnique({ where: { id: run.agentId }, select: { label: true } });
    const forOwners = async (): Promise<Line[]> => [
      ...(await askerLines(db, run)),
      await audienceLine(db, run),
      "They may be told your answer. It approves nothing.",
    ];
    return {
      title: `A question from ${agent?.label ?? run.agentId}`,
      verbatim: true,
      lines: [revealed(text), ...(decider === "owners" ? await forOwners() : [])],
      buttons: [
        ...options.map((label, index) => [{ label: revealed(label), action: `choose:${id}:${index}` }]),
        [{ label: "Type an answer", action: `answer:${id}` }],
      ],
    };
  },

  choices: {
    choose: { numbered: true, settle },
    answer: { prompt: "Go ahead: your next message is the answer.", takesReplies: true, settle },
  },
  lapse: report,
};

/** Asks the caller at the root, or the owners, and parks the run. A peer has no chat, and finds its question by waiting. */
export async function ask(
  tx: Tx,
  { run, snapshot, callId: id }: CallContext,
  whom: "requester" | "owner",
  payload: Payload,
): Promise<Outcome> {
  if (isUnattended(snapshot.chain))
    return result("Unanswered: this run is unattended. Use your judgement, or say what you would need.");
  const rule = await tooManyCards(tx, run.root);
  if (rule) return { kind: "refused", rule };
  const at = chatOf(run);
  const opening = { id, root: run.root, runId: run.id, payload };

  // An owner at the root is the owner to ask, where they are.
  if (whom === "requester" || snapshot.person?.role === "owner") {
    await openDecision(tx, question, { ...opening, decider: run.root, chats: at ? [at] : [] });
    if (snapshot.person && at) await awaitReply(tx, snapshot.person.id, at, `answer:${id}`, DAY_MS);
  } else {
    if ((await privateChats(tx.db)).length === 0) return result("Unanswered: no owner can be reached.");
    const waiting = notice("I have put a question to an owner, and will go on when they answer.");
    const undelivered = "My question could not be delivered to an owner.";
    await openDecision(tx, question, { ...opening, decider: "owners", requester: { at, waiting, undelivered } });
  }
  return { kind: "parked" };
}
