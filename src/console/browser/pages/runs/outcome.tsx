import type { ReactNode } from "react";
import type { Rule } from "../../../../authority/rule.ts";
import type { ApprovalRecord } from "../../../../reports/approvals.ts";
import { Badge } from "../../ui/marks.tsx";
import { Name, Named } from "../../ui/names.tsx";

const WORDS: Partial<Record<ApprovalRecord["outcome"], string>> = {
  asking: "running",
  approved: "about to run",
  started: "running",
  unknown: "outcome unknown",
};

/** What has become of a call. */
export const Outcome = ({ of }: { of: ApprovalRecord["outcome"] }): ReactNode => <Badge word={of}>{WORDS[of]}</Badge>;

/** Who decided a call, and why it did not run if it did not. */
export function Decided(
  approval: Pick<ApprovalRecord, "status" | "agreed" | "decider" | "reason" | "preapprovals">,
): ReactNode {
  const { status, agreed, decider, reason, preapprovals } = approval;
  const denied = status === "denied";
  const by = denied ? [decider ?? "someone who has left"] : agreed;
  return (
    <>
      {by.length > 0 && (
        <>
          {denied ? "Denied" : preapprovals.length > 0 ? "Pre-approved" : "Approved"} by{" "}
          <Name of={by} between=" and " />
          {reason && (denied ? ": " : ". ")}
        </>
      )}
      <bdi>
        <Named text={reason} />
      </bdi>
    </>
  );
}

const RULES: Record<string, string> = {
  allowed: "nothing stands in its way",
  "unknown-tool": "there is no such tool",
  "agent-tools": "the agent lacks the tool",
  scope: "the tool does not exist there",
  "no-row": "the caller has no row",
  row: "the caller's row lacks the tool",
  "tool-limit": "the subagent was not given the tool",
  token: "the run's token does not allow it",
  arguments: "its arguments were wrong",
  policy: "a policy applies",
  irreversible: "it cannot be undone",
  repeat: "it may have been made already",
  confirm: "whoever asked must confirm it",
  unattended: "nobody was there to approve it",
  limit: "a limit was reached",
  error: "it could not be judged",
} satisfies Record<Rule["kind"], string>;

/** For those who may not read a rule's own words, which can quote a conversation. */
export const describeRule = ({ rule, ruleName }: { rule: string; ruleName?: string | null }): string =>
  `${RULES[rule] ?? rule}${ruleName && (rule === "policy" || rule === "limit") ? ` (${ruleName})` : ""}`;
