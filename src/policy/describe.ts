import { someOf } from "../text/text.ts";
import { describeLimit, type Limits, LoweredLimits } from "./limits.ts";
import type { Policy } from "./policy.ts";

export function describeLimits(limits: Partial<Limits>): string {
  const each = LoweredLimits.keyof().options.flatMap((name) => {
    const value = limits[name];
    return value === undefined ? [] : describeLimit(name, value);
  });
  return `At most ${each.join("; ")}.`;
}

/** What a policy does, in one plain sentence and its reason. */
export function describePolicy(policy: Policy, nameOf = (personId: string): string => personId): string {
  if ("limits" in policy) return describeLimits(policy.limits);
  const { tools, when, effect, approver, reason } = policy;
  const does = effect === "deny" ? "Forbids" : `Asks ${approver ? nameOf(approver) : "an owner"} before`;
  const what = tools.includes("*") ? "every tool" : someOf(tools, 30);
  return `${does} ${what}${when ? ` when ${when}` : ""}: ${reason}`;
}
