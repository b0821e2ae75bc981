import type { RunRecord } from "../../../../reports/runs.ts";
import { capitalised, duration } from "../../ui/format.ts";
import { isolated } from "../../ui/naming.ts";

export const isLive = ({ endedAt }: RunRecord): boolean => endedAt === null;

export const tookOf = ({ createdAt, endedAt }: RunRecord): string =>
  duration((endedAt ? Date.parse(endedAt) : Date.now()) - Date.parse(createdAt));

/** What a run is, without a word of what was said in it. */
export function describeRun(
  { kind, chain: [root = ""], channel, source, role, agent }: RunRecord,
  nameOf: (link: string) => string,
): string {
  switch (kind) {
    // The mark keeps a name that reads from right to left from setting the direction of the whole title.
    case "chat":
      return `\u200e${isolated(nameOf(root))} on ${capitalised(channel ?? "")}`;
    case "job":
      return `Job: ${isolated(nameOf(`job:${source}`))}`;
    case "ops":
      return "Alert triage";
    case "peer":
      return `Task from ${root.replace("peer:", "")}`;
    case "child":
      return role ? `Subagent: ${role}` : `Handed to ${isolated(nameOf(`agent:${agent}`))}`;
  }
}
