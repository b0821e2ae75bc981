import type { Action } from "../command.ts";
import { approve, deny, denyWithReason } from "./approvals.ts";
import { answer, choose } from "./questions.ts";

const ACTIONS: Action[] = [approve, deny, denyWithReason, choose, answer];

export function findAction(data: string): { action: Action; argument: string } | undefined {
  const [verb, ...rest] = data.split(":");
  const action = ACTIONS.find((candidate) => candidate.verb === verb);
  return action && { action, argument: rest.join(":") };
}
