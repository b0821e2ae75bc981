import type { Action } from "../command.ts";
import { unrestrict } from "../commands/me.ts";
import { stopWork } from "../commands/work.ts";
import { admit, ignore } from "./admission.ts";
import { approve, deny, denyWithReason } from "./approvals.ts";
import { JOB_ACTIONS } from "./jobs.ts";
import { forget, undo } from "./memory.ts";
import { approveNote, denyNote, withdrawNote } from "./notes.ts";
import { decideOnProposal, proposeForCall, proposeForMessage, proposeForRun } from "./proposals.ts";
import { answer, choose } from "./questions.ts";

const ACTIONS: Action[] = [
  approve,
  deny,
  denyWithReason,
  choose,
  answer,
  stopWork,
  proposeForCall,
  proposeForRun,
  proposeForMessage,
  decideOnProposal,
  unrestrict,
  admit,
  ignore,
  ...JOB_ACTIONS,
  undo,
  forget,
  approveNote,
  denyNote,
  withdrawNote,
];

export function findAction(data: string): { action: Action; argument: string } | undefined {
  const [verb, ...rest] = data.split(":");
  const action = ACTIONS.find((candidate) => candidate.verb === verb);
  return action && { action, argument: rest.join(":") };
}
