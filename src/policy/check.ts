import * as z from "zod";
import { PLAIN_WORDS } from "../input/plain-words.ts";
import { isObject } from "../text/json.ts";
import { conditionFault } from "./condition.ts";
import { LimitPolicy, Policy, ToolPolicy } from "./policy.ts";

/** It searches the tools that a run already has, so the gate lets it through. Each tool that it finds is gated. */
export const TOOL_SEARCH = "tool_search";
/** It only carries a call, which is gated under its own name. */
export const TOOL_CALL = "tool_call";

/** A policy as it may be saved. The warnings that it came with are dropped. */
export const PolicyInput = z.preprocess((given, context) => {
  if (!isObject(given)) return given;
  const { warnings: _, ...input } = given;
  // Picking the shape first gives its errors, where a union could only say that neither fits.
  const { data, error } = ("limits" in input ? LimitPolicy : ToolPolicy).safeParse(input, PLAIN_WORDS);
  for (const issue of error?.issues ?? []) context.addIssue({ ...issue });
  const [field, message] = (data && faultIn(data)) ?? [];
  if (field) context.addIssue({ code: "custom", path: [field], message });
  return input;
}, Policy);

function faultIn(policy: Policy): [field: string, message: string] | undefined {
  if ("limits" in policy)
    return Object.keys(policy.limits).length === 0 ? ["limits", "expected at least one"] : undefined;
  if (policy.approver && policy.effect !== "ask") return ["approver", 'goes only with the effect "ask"'];
  if (policy.tools.includes(TOOL_SEARCH))
    return ["tools", `${TOOL_SEARCH} only finds tools that a run already has, so name those instead`];
  if (policy.tools.includes(TOOL_CALL))
    return ["tools", `${TOOL_CALL} only carries the calls of other tools, so name those instead`];
  const fault = policy.when && conditionFault(policy.when);
  return fault ? ["when", fault] : undefined;
}
