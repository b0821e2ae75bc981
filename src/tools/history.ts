import * as z from "zod";
import type { Scope } from "../history/indexing.ts";
import { type Recalled, searchHistory } from "../history/search.ts";
import { zoneOf } from "../people/zones.ts";
import { OUTSIDE, typedMarks, voiceMark } from "../policy/marks.ts";
import { isPrivate } from "../runs/audience.ts";
import type { Run } from "../runs/run.ts";
import { defineTool } from "../runs/tools/define-tool.ts";
import { failure, result } from "../runs/tools/tool.ts";
import { describeTime } from "../time/describe.ts";

/** All that the run's audience has already been able to read. */
function scopeOf(run: Run): Scope | undefined {
  const { audience, channel, chat } = run.session;
  if (isPrivate(run)) return { root: run.root };
  return audience === "group" ? { channel, chat } : undefined;
}

/** Recalled words carry their author's authority as fresh ones do. An answer may repeat anything that its run had read. */
function marksOf({ speaker, root, text, heard }: Recalled, run: Run): string[] {
  if (speaker === "caller" && root === run.root) return typedMarks(text);
  if (isPrivate(run)) return [OUTSIDE];
  const voices = [voiceMark(root), ...(speaker === "caller" ? [] : heard)];
  return [OUTSIDE, ...voices.filter((voice) => !voice.endsWith(`:${run.root}`))];
}

export const historySearch = defineTool({
  name: "history_search",
  description: "Search earlier conversations by keywords.",
  effect: "read",
  args: z.strictObject({ query: z.string().trim().min(1).max(2000) }),
  async run({ query }, { db, run, snapshot, mark }) {
    const scope = scopeOf(run);
    if (!scope) return failure("This run's answer goes to someone else, so it has no history to search.");
    const passages = await searchHistory(db, { scope, query, exceptRunId: run.treeId });
    if (passages.length === 0) return result("No message has those words. Try others that may have been used.");
    mark(...passages.flat().flatMap((message) => marksOf(message, run)));
    const shown = ({ speaker, name, text, createdAt }: Recalled): object => ({
      at: describeTime(createdAt, zoneOf(snapshot) ?? null),
      [speaker === "caller" ? "person" : speaker === "job" ? "jobOf" : "agent"]: name,
      text,
    });
    return result(JSON.stringify(passages.map((passage) => passage.map(shown))));
  },
});
