import { personLink } from "../../authority/chain.ts";
import { field, heading, type Line } from "../../outbox/card.ts";
import { describeLimits } from "../../policy/describe.ts";
import { type NamedSpend, readUsage, type Spend } from "../../reports/usage.ts";
import { readSnapshot } from "../../rules/snapshot.ts";
import { describeCost } from "../../text/money.ts";
import { withCommas } from "../../text/text.ts";
import type { Command } from "../command.ts";

const DAYS = 30;
const MAX_LISTED = 10;

function describe(spend: Spend): string {
  const { tokens, modelCalls, serviceCalls } = spend;
  const calls = `${withCommas(serviceCalls)} ${serviceCalls === 1 ? "call" : "calls"}`;
  return `${describeCost(spend)}, ${modelCalls === 0 && serviceCalls > 0 ? calls : `${withCommas(tokens)} tokens`}`;
}

const inDetail = (spend: Spend): string =>
  `${describe(spend)} (${withCommas(spend.inputTokens)} input, ${withCommas(spend.cacheReadTokens + spend.cacheWriteTokens)} cached, ${withCommas(spend.outputTokens)} output)`;

function listed(title: string, groups: NamedSpend[]): Line[] {
  if (groups.length === 0) return [];
  const more = groups.length - MAX_LISTED;
  return [
    heading(title),
    ...groups.slice(0, MAX_LISTED).map((group) => field(group.name, describe(group))),
    ...(more > 0 ? [`And ${more} more, in the console.`] : []),
  ];
}

export const usage: Command = {
  name: "usage",
  summary: "Money and tokens used",
  personal: true,
  async run({ tx, person }) {
    const root = personLink(person.id);
    const isOwner = person.role === "owner";
    const own = await readUsage(tx.db, tx.now, { days: DAYS, root });
    const { total, people, agents, models, jobs } = isOwner ? await readUsage(tx.db, tx.now, { days: DAYS }) : own;
    const snapshot = await readSnapshot(
      tx.db,
      { agentId: person.agentId, chain: [root], toolLimits: [], direct: true },
      tx.now,
    );
    const { dailyTokens, dailyUsd, monthlyUsd } = snapshot?.limits ?? {};
    const unpriced =
      "An unpriced model is bound by tokens alone, and an unpriced search by no budget. An owner can set prices in the settings.";
    return {
      title: "Your usage",
      verbatim: true,
      lines: [
        ...own.days.slice(0, 1).map((today) => field("Today", inDetail(today))),
        field(`Last ${DAYS} days`, inDetail(own.total)),
        field(
          "Limits",
          `${describeLimits({ dailyTokens, dailyUsd, monthlyUsd })} A token read from the cache counts as a tenth.`,
        ),
        ...(isOwner
          ? [heading(`Everyone, last ${DAYS} days`), field("In all", inDetail(total)), ...listed("By person", people)]
          : []),
        ...listed("By agent", agents),
        ...listed("By model", models),
        ...listed("By job", jobs),
        ...(total.unpricedCalls > 0 ? [unpriced] : []),
      ],
    };
  },
};
