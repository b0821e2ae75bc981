import * as z from "zod";
import { Rule } from "../authority/rule.ts";
import type { Prisma } from "../db/generated/client.ts";
import type { Db } from "../db/store.ts";
import type { Decision } from "../decisions/kind.ts";
import { question } from "../decisions/kinds/question.ts";
import { findDecisions } from "../decisions/lifecycle.ts";
import { Problem } from "../input/problem.ts";
import type { Bearer } from "./peers.ts";

const LISTED_TASKS = 50;

export const TaskState = z.object({
  taskId: z.string(),
  agent: z.string(),
  job: z.string().optional().describe("The scheduled job that started it, if one did."),
  status: z.enum(["working", "waiting_for_approval", "waiting_for_owner", "question", "done", "failed", "cancelled"]),
  answer: z.string().optional().describe("Final once the status is done."),
  reason: z.string().optional().describe("Why it failed, was cancelled or waits."),
  question: z.string().optional().describe("Answer it with reply."),
  options: z.array(z.string()).optional(),
});
export type TaskState = z.output<typeof TaskState>;

const TASK_PARTS = {
  run: { select: { id: true, root: true, agentId: true, sessionId: true, sourceId: true, status: true, result: true } },
} as const;

type Task = Prisma.TaskGetPayload<{ include: typeof TASK_PARTS }>;

/** Another peer's task is as missing as one that never was. */
export async function getTask(db: Db, peer: Bearer, id: string): Promise<Task> {
  const task = await db.task.findFirst({ where: { id, peer }, include: TASK_PARTS });
  if (!task) throw new Problem("missing", `You have no task "${id}".`);
  return task;
}

/** Newest first, and without answers, which can be long. */
export async function listTasks(db: Db, peer: Bearer): Promise<TaskState[]> {
  const tasks = await db.task.findMany({
    where: { peer },
    include: TASK_PARTS,
    orderBy: { createdAt: "desc" },
    take: LISTED_TASKS,
  });
  const states: TaskState[] = [];
  for (const task of tasks) states.push({ ...(await stateOf(db, task)).state, answer: undefined });
  return states;
}

/** The oldest that the run, or any run below it, has put to the peer, or to another decider. */
export async function openQuestion(
  db: Db,
  { id, root }: Task["run"],
  decider = root,
): Promise<Decision<{ text: string; options: string[] }> | undefined> {
  return (await findDecisions(db, question, { status: "pending", decider, run: { treeId: id } }))[0];
}

/** `waitsOn` is the id of the card that someone other than the peer has yet to answer. */
export async function stateOf(db: Db, { id, run }: Task): Promise<{ state: TaskState; waitsOn?: string }> {
  const task = { taskId: id, agent: run.agentId, job: run.sourceId ?? undefined };
  const text = run.result ?? undefined;
  if (run.status === "failed" || run.status === "cancelled")
    return { state: { ...task, status: run.status, reason: text } };
  const known = { ...task, answer: text };
  if (run.status === "done") return { state: { ...known, status: "done" } };
  const asked = (await openQuestion(db, run))?.payload;
  if (asked) return { state: { ...known, status: "question", question: asked.text, options: asked.options } };

  const inTree = { run: { treeId: run.id } };
  const newest = { orderBy: { createdAt: "desc" } } as const;
  const approval = await db.approval.findFirst({
    where: { ...inTree, status: "pending" },
    select: { id: true, rule: true },
    ...newest,
  });
  if (approval) {
    const reason = Rule.parse(approval.rule).text;
    return { state: { ...known, status: "waiting_for_approval", reason }, waitsOn: approval.id };
  }
  const toOwner = await openQuestion(db, run, "owners");
  if (!toOwner) return { state: { ...known, status: "working" } };
  return {
    state: { ...known, status: "waiting_for_owner", reason: "An owner has been asked a question." },
    waitsOn: toOwner.id,
  };
}
