// What has become of a batch's calls, for those who decide and for whoever asked.

import { Rule } from "../../authority/rule.ts";
import type { Approval, CallStatus } from "../../db/generated/client.ts";
import { groupBy } from "../../db/group-by.ts";
import type { Db } from "../../db/store.ts";
import type { Card } from "../../outbox/card.ts";
import { proposeButton } from "../../runs/notices.ts";
import { fromColumn, printJson } from "../../text/json.ts";
import { clip, someOf } from "../../text/text.ts";
import { describeDecider, oneLine } from "../lines.ts";
import type { HeldCall } from "./held.ts";

/** A notice must stay one message, since it is edited in place. */
const MAX_LISTED = 10;

const RESULTS: Partial<Record<CallStatus, string>> = {
  done: " Done.",
  failed: " It ran and failed.",
  unknown: " Outcome unknown.",
  waiting: " Started.",
  asking: " Started.",
};

function outcomeOf({ status, agreed, deciderNames, reason, callStatus, preapprovals }: HeldCall): string {
  const by = deciderNames.join(" and ") || "someone who has left";
  const approved = `Approved by ${by}${preapprovals.length > 0 ? ", with a pre-approval" : ""}.`;
  if (status === "denied") return `Denied by ${by}${reason ? `: ${reason}` : "."}`;
  if (status === "pending") return agreed.length > 0 ? `${approved} Others have yet to agree.` : "Waiting.";
  if (status === "refused") return `${approved} It did not run. ${reason}`;
  return status === "approved" ? `${approved}${RESULTS[callStatus] ?? ""}` : (reason ?? status);
}

/** Such as `1-4, 7`. */
function ranges(numbers: number[]): string {
  const runs = groupBy(numbers.entries(), ([at, number]) => number - at).values();
  return [...runs].map((run) => [...new Set([run[0]?.[1], run.at(-1)?.[1]])].join("-")).join(", ");
}

/** For the foot of a card, by the numbers that it gives the calls. */
export function describeOutcomes(calls: HeldCall[]): string {
  const alike = [...groupBy(calls.entries(), ([, call]) => outcomeOf(call))];
  // The exceptions come first, so that they are never what is cut.
  return alike
    .toSorted(([, a], [, b]) => a.length - b.length)
    .map(([outcome, each]) => (alike.length > 1 ? `No. ${ranges(each.map(([at]) => at + 1))}: ${outcome}` : outcome))
    .join(" ");
}

export function describeCalls(calls: Approval[]): string {
  const tools = [...groupBy(calls, ({ tool }) => tool)];
  return someOf(tools.map(([tool, { length }]) => (length > 1 ? `${tool} (${length} calls)` : tool)));
}

/** The requester's one notice of a batch. It ends by saying what ran and what did not. */
export async function batchNotice(db: Db, calls: HeldCall[]): Promise<Card> {
  const pending = calls.filter(({ status }) => status === "pending");
  const ran = calls.filter(({ callStatus }) => callStatus === "done");
  const rest = calls.filter((call) => !pending.includes(call) && !ran.includes(call));
  const [first] = pending;
  const deciders = await Promise.all(
    first?.waitsFor.filter((as) => as !== "requester").map((as) => describeDecider(db, as)) ?? [],
  );

  const fate = (call: HeldCall): string =>
    `${call.status === "approved" || call.status === "refused" ? "" : "Did not run. "}${outcomeOf(call)}`;
  const fates = [...groupBy(rest, fate)].map(([words, alike]) => {
    const which = alike.slice(0, 3).map(({ args }) => clip(printJson(fromColumn(args)), 60));
    const some = calls.length > 1 && alike.length <= which.length ? ` ${which.join(" ")}` : "";
    return clip(oneLine(`${describeCalls(alike)}${some}: ${words}`), 280);
  });
  return {
    lines: [
      ...(first
        ? [
            `Waiting for ${deciders.join(" and ")} to approve ${describeCalls(pending)}.`,
            clip(Rule.parse(first.rule).text, 600),
          ]
        : []),
      ...(ran.length > 0 ? [`Approved and done: ${describeCalls(ran)}.`] : []),
      ...fates.slice(0, MAX_LISTED),
      ...(fates.length > MAX_LISTED ? ["The console lists the rest."] : []),
    ],
    verbatim: true,
    buttons: first && [[proposeButton(first.id)]],
  };
}
