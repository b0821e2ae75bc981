import { proposeButton } from "../approvals/cards.ts";
import { cleanText } from "../config/text.ts";
import type { Reply } from "../models/model.ts";
import { notice } from "../outbox/card.ts";
import { addressOf, cardTo, type Letter } from "../outbox/post.ts";
import { failureCard, reportToParent, withdraw } from "./cancel.ts";
import type { Ending, Turn } from "./engine.ts";
import { showProgress } from "./progress.ts";
import { lockTree } from "./run.ts";
import { commit, type Step, save } from "./save.ts";

/** Saves a reply that calls no tool. In a chat it is sent now; anywhere else only the run's last one counts. */
export function answer(turn: Turn, reply: Reply, step: Step): Promise<void> {
  const { run, replyTo } = turn;
  const markdown = reply.text.trim();
  const trouble =
    reply.stop === "refused"
      ? "The model declined to answer."
      : reply.stop === "cut-off"
        ? "The answer was cut off at the model's length limit."
        : undefined;
  if (run.kind !== "chat") return rest(turn, step, [markdown, trouble].filter(Boolean).join("\n\n"));

  // The answer is whole, so one more preview of it would only get in its way.
  showProgress(turn, { kind: "end" });
  const to = addressOf(run.session);
  const letters: Letter[] = markdown ? [{ to, message: { kind: "answer", markdown, replyTo }, runId: run.id }] : [];
  if (trouble || !markdown)
    letters.push({ ...cardTo(to, notice(trouble ?? "The model gave an empty answer.")), runId: run.id });
  return rest(turn, { ...step, letters });
}

/** Gives up the turn. The run parks if it expects news, and ends if it does not. */
export async function rest(turn: Turn, step: Step, result?: string): Promise<void> {
  const leaving: Step = { ...step, leave: { as: "rest", result } };
  if (turn.run.kind === "chat") await commit(turn, leaving);
  else await leave(turn, leaving);
}

/** `limit` names the one that ended it, if its requester could be exempted from that. */
export async function fail(turn: Turn, cause: string, limit?: string): Promise<void> {
  const { run } = turn;
  // The cause may quote a provider, and a failure that cannot be saved would block the session for good.
  const reason = [cleanText(cause), ...(await doneAnyway(turn))].join("\n");
  const card = failureCard(reason);
  if (limit) card.buttons = [[proposeButton(`${run.id}:${limit}`, "propose-limit")]];
  const letters = run.kind === "chat" ? [{ ...cardTo(addressOf(run.session), card), runId: run.id }] : [];
  await leave(turn, { letters, leave: { as: "failure", result: reason } });
}

/** Whoever hears only that a run failed would ask again for what it has already done. */
async function doneAnyway({ engine, run, calls }: Turn): Promise<string[]> {
  const approved = await engine.store.db.approval.findMany({
    where: { runId: run.id, status: "approved" },
    select: { id: true, tool: true },
  });
  const tools = approved.filter(({ id }) => calls.get(id)?.status === "done").map(({ tool }) => tool);
  return tools.length > 0 ? [`Before that, this was approved and went through: ${tools.join(", ")}.`] : [];
}

function leave(turn: Turn, step: Step): Promise<void> {
  const { engine, run } = turn;
  return engine.store.transact(async (tx) => {
    await lockTree(tx, run.treeId);
    // The parent's own saves lock its row and then the tallies that they share, so this must go in the same order.
    if (run.parentId) await tx.db.$executeRaw`SELECT FROM runs WHERE id = ${run.parentId} FOR NO KEY UPDATE`;
    const { status, result } = await save(tx, turn, step);
    if (status !== "done" && status !== "failed") return;
    const ending: Ending = { status, text: result ?? "" };
    if (status === "failed") await withdraw(tx, [run.id], "Its run failed.");
    await reportToParent(tx, run, ending);
    await engine.reporters[run.kind]?.(tx, run, ending);
  });
}
