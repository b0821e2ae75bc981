// Someone's request to change the rule that stood in their way. Accepting it makes a grant.

import * as z from "zod";
import { addGrant, type Change, describeChange } from "../../agents/grants.ts";
import { recordEvent } from "../../audit/events.ts";
import type { Rule } from "../../authority/rule.ts";
import { Problem } from "../../input/problem.ts";
import { type Button, field, heading, notice } from "../../outbox/card.ts";
import { usualChat } from "../../outbox/chats.ts";
import { cardTo, post } from "../../outbox/post.ts";
import type { Chooser } from "../../policy/deciders.ts";
import { describePolicy } from "../../policy/describe.ts";
import { clip } from "../../text/text.ts";
import { DAY_MS, HOUR_MS, msAfter } from "../../time/time.ts";
import type { Choice, Chosen, Closing, Kind } from "../kind.ts";
import { askerLines, oneLine } from "../lines.ts";
import { Obstacle, Remedy, remedyFor } from "../proposing/remedy.ts";

/** A tool that a search found for what someone said they need. */
const Fit = z.object({ tool: z.string(), summary: z.string(), basis: z.string() });
export type Fit = z.output<typeof Fit>;

const Payload = Remedy.extend({
  ...Obstacle.shape,
  reason: z.string(),
  /** Set by `/propose`, the best first, which is also `tool`. Its proposer hears only of those that are granted. */
  fits: z.array(Fit).optional(),
});
type Payload = z.output<typeof Payload>;

const NO_GRANT: Partial<Record<Rule["kind"], string>> = {
  "unknown-tool": "They may need a new connection.",
  irreversible: "An irreversible call always needs an owner's approval, and no grant lifts that.",
  scope: "Where a tool works is fixed, and no grant changes that.",
  limit: "No policy lowered this limit, so no grant raises it.",
  "tool-limit": "The agent chose this limit for its subagent, and no grant changes that.",
};

/** The change and all that follows from it, or why there is none. */
export function describeRemedy(
  { change, effect, policy, remaining, rule, tool }: Remedy & Obstacle,
  who: string,
): string[] {
  const needsApproval =
    effect === "irreversible" ? [`${tool} is irreversible, so each call still needs an owner's approval.`] : [];
  switch (change?.kind) {
    case undefined:
      return [NO_GRANT[remaining ?? rule.kind] ?? "No grant would change this."];
    case "rows":
      return [
        `Let ${who} talk to ${change.agent}, as if it had the empty row ${change.rows.map((row) => `"${row}"`).join(" and ")}. An empty row has no tools, and nobody else gains it.`,
      ];
    case "exemption":
      return [
        `Exempt ${who} from the whole of the policy ${change.policy}${policy ? ` (${policy.scope})` : ""}. It still binds everyone else.`,
        ...(policy ? [describePolicy(policy)] : []),
        ...needsApproval,
      ];
    case "tool":
      return [
        `Grant ${tool} to ${who} on the agent ${change.agent}. Nobody else gains it.`,
        ...(change.beyondAgent
          ? [`${change.agent} does not have ${tool} now, and would have it only in work for them.`]
          : []),
        ...change.via.map((id) => `That includes work that they ask ${id} to hand on, though its row lacks ${tool}.`),
        needsApproval[0] ?? `Its effect is ${effect}, so it runs without an approval unless a policy asks for one.`,
      ];
  }
}

/** `pick` chooses among the tools that fit, given the number on the button. The best is the default. */
const accepting = (
  term: string,
  lastsMs?: number,
  pick = (fits: Fit[], _number: number): Fit[] => fits.slice(0, 1),
): Choice<Payload> => ({
  async settle(chosen) {
    const { tx, services, decision, by, input } = chosen;
    const { id, key, payload } = decision;
    const wanted = payload.fits ? pick(payload.fits, Number(input)) : [{ tool: payload.tool, basis: key }];
    if (!payload.change || wanted.length === 0)
      throw new Problem("invalid", "decision: this proposal has no change to accept");
    const granted: Change[] = [];
    for (const { tool, basis } of wanted) {
      const remedy = await remedyFor(tx, services.toolbox, { ...payload, tool });
      // A stale one is closed as such. Throwing would undo that.
      if (!remedy?.change || remedy.basis !== basis)
        return decided(chosen, "stale", "Stale: what it would change has changed since, so nothing was applied.");
      granted.push(remedy.change);
    }
    const expiresAt = lastsMs ? msAfter(tx.now, lastsMs) : null;
    for (const [index, change] of granted.entries())
      await addGrant(
        tx,
        { id: index === 0 ? id : `${id}-${index}`, personId: payload.personId, expiresAt },
        change,
        by.personId,
      );
    const which = payload.fits ? ` Granted: ${wanted.map(({ tool }) => tool).join(", ")}.` : "";
    return decided(chosen, "accepted", `Accepted${term} by ${by.name}.${which}`, {
      granted,
      until: expiresAt?.toISOString(),
    });
  },
});

/** Records how a proposal ended, and tells its proposer. */
async function decided(
  { tx, decision: { id, payload }, by }: Pick<Chosen<Payload>, "tx" | "decision"> & { by?: Chooser },
  status: string,
  outcome: string,
  { granted, until }: { granted?: Change[]; until?: string } = {},
): Promise<Closing> {
  const { personId, agentId, tool, change, fits, reason } = payload;
  for (const each of granted ?? [change]) {
    const detail = { proposal: id, proposer: personId, agent: agentId, tool, ...each, until };
    await recordEvent(tx, { type: `proposal_${status}`, person: by?.personId, detail });
  }
  const named = change ? `that you may ${describeChange(change)}` : `about ${tool ?? agentId}`;
  const subject = fits ? `“${clip(oneLine(reason), 80)}”` : named;
  const next = status === "accepted" ? " Ask again to use it." : "";
  await post(tx, cardTo(await usualChat(tx.db, personId), notice(`Your proposal ${subject}: ${outcome}${next}`)));
  return { status, outcome };
}

export const proposal: Kind<Payload> = {
  name: "proposal",
  payload: Payload,

  async draw(db, { id, payload }) {
    const { personId, change, rule, reason, fits = [] } = payload;
    const person = await db.person.findUnique({ where: { id: personId } });
    const [first = "", ...rest] = describeRemedy(payload, `${oneLine(person?.name ?? "")} (${personId})`);
    const button = (label: string, verb: string, style?: Button["style"]): Button => ({
      label,
      action: `proposal:${verb}:${id}`,
      style,
    });
    const others = fits
      .map(({ tool }, index) => [{ label: `Only ${tool}`, action: `proposal:only:${id}:${index}` }])
      .slice(1);
    const deny = button("Deny", "decline", "danger");
    return {
      title: "Proposed change",
      lines: [
        ...(await askerLines(db, payload)),
        field("In their way", rule.text),
        field("Change", change ? first : `None to accept. ${first}`),
        ...rest,
        ...(fits.length > 0 ? [heading("Tools that fit, the best first")] : []),
        ...fits.map(({ tool, summary }) => field(tool, summary)),
        // Last and on one line, so that their words cannot pass for a part of the card.
        field("Their reason", `“${oneLine(reason)}”`),
      ],
      buttons: change
        ? [
            [button("Approve", "accept", "primary"), deny],
            [button("For an hour", "hour"), button("For a day", "day")],
            ...others,
            ...(others.length > 0 ? [[button(`Grant all ${fits.length}`, "all")]] : []),
          ]
        : [[button("Noted", "note"), deny]],
    };
  },

  choices: {
    "proposal:accept": accepting(""),
    "proposal:hour": accepting(" for an hour", HOUR_MS),
    "proposal:day": accepting(" for a day", DAY_MS),
    "proposal:only": {
      ...accepting("", undefined, (fits, number) => fits.filter((_, index) => index === number)),
      numbered: true,
    },
    "proposal:all": accepting("", undefined, (fits) => fits),
    "proposal:decline": { settle: (chosen) => decided(chosen, "declined", `Declined by ${chosen.by.name}.`) },
    "proposal:note": {
      settle: (chosen) => decided(chosen, "noted", `Read by ${chosen.by.name}. Nothing was changed.`),
    },
  },
  lapse: (tx, decision, { status, outcome }) => decided({ tx, decision }, status, outcome),
};
