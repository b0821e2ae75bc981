import { recordEvent } from "../audit/events.ts";
import { idIn, isUnattended, type Link } from "../authority/chain.ts";
import { Problem } from "../config/problem.ts";
import { msAfter } from "../config/time.ts";
import type { Prisma, Question } from "../db/generated/client.ts";
import type { Db, Store, Tx } from "../db/store.ts";
import { Card, concluded, notice } from "../outbox/card.ts";
import { attendedChats, privateChats } from "../outbox/chats.ts";
import { addressOf, cardTo, post, redraw } from "../outbox/post.ts";
import type { CallContext } from "../runs/call-context.ts";
import { awaitNews, tellRun } from "../runs/inbox.ts";
import { lockTree, RUN_FIELDS, runEvent } from "../runs/run.ts";
import { type Outcome, result } from "../runs/tool.ts";
import { awaitReply } from "./awaited-reply.ts";
import { askerLines } from "./cards.ts";
import { CARD_LIFETIME_MS } from "./hold.ts";

export interface Answerer {
  link: Link;
  name: string;
  isOwner: boolean;
}

/** Also the action that a typed reply to the card completes. */
const questionKey = (id: string): string => `answer:${id}`;

/** Asks the caller at the root, or the owners, and parks the run. A peer has no chat, and finds its question by waiting. */
export async function ask(
  tx: Tx,
  { run, standing, callId: id }: CallContext,
  whom: "requester" | "owner",
  { question: text, options = [] }: { question: string; options?: string[] },
): Promise<Outcome> {
  if (isUnattended(standing.chain))
    return result("Unanswered: this run is unattended. Use your judgement, or say what you would need.");
  const here = addressOf(run.session);
  // An owner at the root is the owner to ask, where they are.
  const ofRoot = whom === "requester" || standing.person?.role === "owner";
  const chats = ofRoot ? [here] : await privateChats(tx.db);
  if (chats.length === 0) return result("Unanswered: no owner can be reached.");

  const card: Card = {
    title: `${standing.agent.label} asks`,
    verbatim: true,
    lines: ofRoot
      ? [text]
      : [text, ...askerLines(standing.chain, run.agentId), "Your answer goes to them. It approves nothing."],
    buttons: [
      ...options.map((label, index) => [{ label, action: `choose:${id}:${index}` }]),
      [{ label: "Type an answer", action: questionKey(id) }],
    ],
  };
  const expiresAt = msAfter(tx.now, CARD_LIFETIME_MS);
  await tx.db.question.createMany({
    data: { id, runId: run.id, askedOf: ofRoot ? run.root : null, text, options, card, expiresAt },
  });
  await awaitNews(tx, run.id);

  const fallback = ofRoot ? undefined : { to: here, card: notice("My question could not be delivered to an owner.") };
  await post(tx, ...chats.map((to) => ({ ...cardTo(to, card), cardKey: questionKey(id), fallback })));
  if (fallback && (await attendedChats(tx.db)).length === 0) await post(tx, cardTo(here, fallback.card));
  const personId = idIn(run.root, "person");
  // An owner's next message is taken for an answer only when they ask for that, since it goes to someone else.
  if (!ofRoot)
    await post(tx, cardTo(here, notice("I have put a question to an owner, and will go on when they answer.")));
  else if (personId) await awaitReply(tx, personId, here, questionKey(id), CARD_LIFETIME_MS);
  return { kind: "parked" };
}

/** Throws a `Problem` unless the question is open and was put to them. */
export async function questionFor(db: Db, id: string, by: Answerer, now: Date): Promise<Question> {
  const question = await db.question.findUnique({ where: { id } });
  if (!question) throw new Problem("missing", "There is no such question.");
  if (question.askedOf ? question.askedOf !== by.link : !by.isOwner)
    throw new Problem("forbidden", "This question is for someone else.");
  if (!question.open || question.expiresAt <= now) throw new Problem("conflict", "Too late: this question is closed.");
  return question;
}

/** `answer` is their words, or the number of an option. */
export async function answerQuestion(tx: Tx, id: string, by: Answerer, answer: string | number): Promise<void> {
  const { options } = await questionFor(tx.db, id, by, tx.now);
  const words = typeof answer === "number" ? options[answer] : answer;
  if (words === undefined) throw new Problem("invalid", "There is no such option.");
  const closed = await closeQuestions(tx, { id }, "answered", `${by.name} answered: ${words}`);
  if (closed === 0) throw new Problem("conflict", "Too late: this question is closed.");
}

export async function cancelQuestions(tx: Tx, runIds: string[], why: string): Promise<void> {
  await closeQuestions(tx, { runId: { in: runIds } }, "cancelled", `Cancelled. ${why}`);
}

export async function expireQuestions(store: Store): Promise<void> {
  const late = await store.db.question.findMany({
    where: { open: true, expiresAt: { lte: store.now() } },
    select: { id: true },
    take: 50,
  });
  for (const where of late)
    await store.transact((tx) => closeQuestions(tx, where, "expired", "Unanswered after 24 hours."));
}

async function closeQuestions(tx: Tx, where: Prisma.QuestionWhereInput, status: string, text: string): Promise<number> {
  let closed = 0;
  const open = await tx.db.question.findMany({
    where: { ...where, open: true },
    include: { run: { select: RUN_FIELDS } },
  });
  for (const { id, run, card, askedOf } of open) {
    await lockTree(tx, run.treeId);
    const { count } = await tx.db.question.updateMany({ where: { id, open: true }, data: { open: false } });
    if (count === 0) continue;
    closed++;
    await tx.db.awaitedReply.deleteMany({ where: { action: questionKey(id) } });
    const tool = askedOf ? "ask_requester" : "ask_owner";
    await tellRun(tx, run.id, { kind: "outcome", callId: id, tool, text, isError: false }, { awaited: true });
    await redraw(tx, questionKey(id), concluded(Card.parse(card), text));
    await recordEvent(tx, runEvent(run, "question_closed", { call: id, status }));
  }
  return closed;
}
