import { someOf } from "../text/text.ts";
import type { PreapprovalRecord } from "./record.ts";

/** What a pre-approval lets through, in one sentence. `nameOf` can put names in the place of links. */
export function describePreapproval(record: PreapprovalRecord, nameOf?: (link: string) => string): string {
  const { tools, agent, origin, linksOnly, when, audience, confirm } = record;
  const bounds = [
    agent && `on ${nameOf?.(`agent:${agent}`) ?? agent}`,
    origin && `at ${origin}`,
    linksOnly && "on links that pages give",
    when && `when ${when}`,
    audience && (audience === record.for ? "in private" : `in ${nameOf?.(audience) ?? audience}`),
    confirm ? "on their own tap" : "with no tap",
  ];
  const name = nameOf?.(record.for) ?? record.for;
  const subject = name !== record.for && record.for.startsWith("job:") ? `The job “${name}”` : name;
  return `${subject} may call ${someOf(tools)} ${bounds.filter(Boolean).join(", ")}.`;
}

export const describeUses = ({ used = 0, uses }: PreapprovalRecord): string =>
  uses ? `${used} of ${uses}` : String(used);
