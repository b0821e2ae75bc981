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
  const subject = subjectOf(record.for, nameOf?.(record.for) ?? record.for);
  return `${subject} may call ${someOf(tools)} ${bounds.filter(Boolean).join(", ")}.`;
}

/** By its name alone, a job or a department would read like a person. */
function subjectOf(link: string, name: string): string {
  if (name === link) return link;
  if (link.startsWith("job:")) return `The job “${name}”`;
  return link.startsWith("department:") ? `Anyone in ${name}` : name;
}

export const describeUses = ({ used = 0, uses }: PreapprovalRecord): string =>
  uses ? `${used} of ${uses}` : String(used);
