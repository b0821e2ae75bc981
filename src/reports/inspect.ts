import * as z from "zod";
import { Rule } from "../authority/rule.ts";
import { type AuditEvent, type Call, CallStatus } from "../db/generated/client.ts";
import { groupBy } from "../db/group-by.ts";
import type { Db } from "../db/store.ts";
import { scriptOf } from "../runs/scripts/calls.ts";
import { ApprovalRecord } from "./approvals.ts";
import { findRun, inOrderMade, RunRecord, runsOfTrees } from "./runs.ts";
import { addUp, Spend, spendOfRuns } from "./usage.ts";
import type { Viewer } from "./viewer.ts";

const Verdict = z.object({
  call: z.string(),
  tool: z.string().nullable(),
  verdict: z.string(),
  rule: z.string(),
  ruleName: z.string().nullish(),
});

const Decided = ApprovalRecord.pick({ status: true, agreed: true, decider: true, reason: true, preapprovals: true });

const CallRecord = z.object({
  id: z.string(),
  tool: z.string().nullable().describe("Null if the model named a tool that does not exist."),
  status: z.enum(CallStatus),
  script: z.string().optional().describe("The id of the `run_script` call whose script made it."),
  joins: z.string().optional().describe("The id of an identical call, whose outcome it got in place of being made."),
  code: z.string().optional().describe("Of a script. Only in the viewer's own runs."),
  verdicts: z.array(Verdict.omit({ call: true, tool: true })).describe("A held call is judged again once approved."),
  reason: z.string().optional().describe("Why it was held or refused, in words. Only in the viewer's own runs."),
  approval: Decided.optional().describe("If it needed one."),
});

const Stop = z.object({ by: z.string() });

const Prompt = z.object({
  sections: z.record(z.string(), z.number()).describe("Estimated tokens of each section."),
  dropped: z.array(z.string()),
  tools: z.number(),
  toolTokens: z.number(),
  historyTokens: z.number(),
});

const RunDetail = RunRecord.extend({
  calls: z.array(CallRecord),
  usage: Spend,
  stoppedBy: z.string().optional().describe("The person who stopped it."),
  prompt: Prompt.nullable().describe("The sizes of its latest prompt."),
  result: z
    .string()
    .nullish()
    .describe("A child's or job's answer, or why there is none. Only in the viewer's own runs."),
});

export const InspectedRun = RunDetail.extend({
  tree: z.array(RunDetail).describe("Every run of its tree, itself included, oldest first."),
  treeUsage: Spend.describe("Of them all."),
});

/** What a run and its tree did. Words that could quote a conversation go only to the person whose it is. */
export async function inspectRun(db: Db, viewer: Viewer, id: string): Promise<z.output<typeof InspectedRun>> {
  const asked = await findRun(db, viewer, id);
  const runs = await runsOfTrees(db, [asked.treeId]);
  const ids = runs.map((run) => run.id);
  // The ops room is the owners' own.
  const own = asked.person === viewer.id || asked.chain[0] === "ops";
  const byRun = <T extends { runId: string | null }>(rows: T[]): Map<string | null, T[]> =>
    groupBy(rows, (row) => row.runId);

  const where = { runId: { in: ids } };
  const calls = byRun((await db.call.findMany({ where })).sort(inOrderMade));
  const approvals = await db.approval.findMany({
    where,
    select: { id: true, status: true, agreed: true, deciderId: true, reason: true, preapprovals: true },
  });
  const approvalOf = new Map(
    approvals.map(({ id: call, deciderId, ...rest }) => [call, { ...rest, decider: deciderId }]),
  );
  const events = byRun(
    await db.auditEvent.findMany({ where, orderBy: { id: "asc" }, select: { runId: true, type: true, detail: true } }),
  );
  const spend = byRun(await spendOfRuns(db, ids));
  const results = own ? await db.run.findMany({ where: { id: { in: ids } }, select: { id: true, result: true } }) : [];
  const scripts = own ? await db.script.findMany({ where, select: { id: true, code: true } }) : [];
  const codeOf = new Map(scripts.map((script) => [script.id, script.code]));
  const resultOf = new Map(results.map((run) => [run.id, run.result]));

  function detailOf(run: RunRecord): z.output<typeof RunDetail> {
    const details = (type: string): AuditEvent["detail"][] =>
      (events.get(run.id) ?? []).filter((event) => event.type === type).map(({ detail }) => detail);
    const verdicts = groupBy(
      details("tool_verdict").flatMap((detail) => Verdict.safeParse(detail).data ?? []),
      ({ call }) => call,
    );
    return {
      ...run,
      calls: (calls.get(run.id) ?? []).map((call) => ({
        ...describeCall(call, verdicts.get(call.id) ?? [], own),
        code: codeOf.get(call.id),
        approval: approvalOf.get(call.id),
      })),
      usage: addUp(spend.get(run.id) ?? []),
      stoppedBy: Stop.safeParse(details("run_stopped")[0] ?? details("run_ended")[0]).data?.by,
      prompt: Prompt.safeParse(details("prompt_assembled").at(-1)).data ?? null,
      result: resultOf.get(run.id),
    };
  }
  return { ...detailOf(asked), tree: runs.map(detailOf), treeUsage: addUp([...spend.values()].flat()) };
}

function describeCall(call: Call, verdicts: z.output<typeof Verdict>[], own: boolean): z.output<typeof CallRecord> {
  const rule = Rule.safeParse(call.rule).data;
  return {
    id: call.id,
    tool: rule?.kind === "unknown-tool" ? null : call.tool,
    status: call.status,
    script: scriptOf(call.id),
    joins: call.joins ?? undefined,
    verdicts: verdicts.map(({ call: _call, tool: _tool, ...verdict }) => verdict),
    reason: own ? rule?.text : undefined,
  };
}
