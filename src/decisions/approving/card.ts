// What a card says of held calls. No word of it is the model's, but for the arguments.

import { Rule } from "../../authority/rule.ts";
import type { Approval } from "../../db/generated/client.ts";
import { groupBy } from "../../db/group-by.ts";
import type { Db } from "../../db/store.ts";
import { field, heading, type Line } from "../../outbox/card.ts";
import { STRANGER } from "../../policy/marks.ts";
import type { Run } from "../../runs/run.ts";
import { About } from "../../runs/tools/tool.ts";
import { fromColumn, objectOf } from "../../text/json.ts";
import { askerLines, audienceLine, describeLink, oneLine } from "../lines.ts";
import { argumentLines, changeLines, type Labelled, labelled, numberedLines, sharedBy, without } from "./arguments.ts";

const ACCOUNTS = { shared: "the team's shared one", personal: "the requester's own" };
const LOST_BEFORE = "this same call was made before, with outcome unknown. It may already have taken effect.";

export const aboutOf = ({ about }: Pick<Approval, "about">): About => About.parse(fromColumn(about));

export const describeAccount = ({ account, accountName }: About): string | undefined =>
  account && ACCOUNTS[account] + (accountName ? `, ${oneLine(accountName)}` : "");

const distinct = <Item>(items: (Item | undefined)[]): Item[] => [...new Set(items.flatMap((item) => item ?? []))];

/** What all the calls have in common is said once. */
export async function batchLines(db: Db, run: Run, calls: Approval[]): Promise<Line[]> {
  const voices = distinct(calls.flatMap((call) => aboutOf(call).voices ?? []));
  const names = await Promise.all(
    voices.map(async (who) => (who === STRANGER ? "someone not on the team" : describeLink(db, who))),
  );
  const byTool = [...groupBy(calls, ({ tool }) => tool).values()];
  return [
    ...(await askerLines(db, run)),
    await audienceLine(db, run),
    ...(names.length > 0 ? [field("Has read the words of", names.join(", "))] : []),
    ...byTool.flatMap((alike) => [
      ...toolLines(alike),
      ...(calls.length > 1 ? numbered(alike, calls) : alike.flatMap(callLines)),
    ]),
  ];
}

/** Takes calls of one tool. */
function toolLines(calls: Approval[]): Line[] {
  const [first] = calls;
  if (!first) return [];
  const { title } = aboutOf(first);
  const account = describeAccount(aboutOf(first));
  const times = calls.length > 1 ? `, ${calls.length} times` : "";
  return [
    field("Tool", `${title ? `${oneLine(title)} (${first.tool})` : first.tool}${times}`),
    ...(account ? [field("Account", account)] : []),
    ...distinct(calls.map(({ rule }) => Rule.parse(rule).text)).map((text) => field("Rule", oneLine(text))),
  ];
}

const argumentsOf = ({ args }: Approval): Labelled => labelled(fromColumn(args));

export function callLines(call: Approval): Line[] {
  const args = argumentLines(argumentsOf(call));
  return [...remarksOn(call), ...(args.length > 0 ? [heading("Arguments"), ...args] : [])];
}

function numbered(alike: Approval[], all: Approval[]): Line[] {
  const shared: Labelled = alike.length > 1 ? sharedBy(alike.map(argumentsOf)) : new Map();
  return [
    ...(shared.size > 0
      ? [heading(alike.length < all.length ? "In each of these" : "In every call"), ...argumentLines(shared)]
      : []),
    ...alike.flatMap((call) => [
      ...numberedLines(all.indexOf(call) + 1, without(argumentsOf(call), shared)),
      ...remarksOn(call),
    ]),
  ];
}

function remarksOn(call: Approval): Line[] {
  const { to, facts = [], replaces, lostBefore } = aboutOf(call);
  // A tool that replaces a record takes it as its one argument.
  const [record] = Object.values(objectOf(fromColumn(call.args)));
  const changes = replaces ? changeLines(labelled(replaces), labelled(record)) : [];
  return [
    ...(to ? [field("To", oneLine(to))] : []),
    ...facts.map(({ label, text }) => field(label, text)),
    ...(lostBefore ? [field("Take care", LOST_BEFORE)] : []),
    ...(replaces
      ? [field("Replaces", `the existing one, with ${changes.length > 0 ? "these changes" : "no change"}`), ...changes]
      : []),
  ];
}
