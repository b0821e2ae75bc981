import { hash } from "node:crypto";
import { askerLines, proposeButton } from "../approvals/cards.ts";
import type { Rule } from "../authority/rule.ts";
import { type Button, type Card, field } from "../outbox/card.ts";
import type { Remedy, Setback } from "./change.ts";

export const proposalKey = (id: string): string => `proposal:${id}`;

/** Names a person and an agent in fewer bytes than a button has room for. Nobody else's tap matches it. */
const pairKey = (personId: string, agentId: string): string => hash("sha256", `${personId} ${agentId}`).slice(0, 32);

/** For a message, or a choice of agent, that was refused because the person has no row. */
export const noRowCard = (personId: string, agentId: string, rule: Rule): Card => ({
  lines: [rule.text],
  buttons: [[proposeButton(pairKey(personId, agentId), "propose-row")]],
});

export function proposalCard(id: string, { agentId, rule }: Setback, remedy: Remedy, reason: string): Card {
  const [first = "", ...rest] = remedy.words;
  const button = (label: string, decision: string, style?: Button["style"]): Button => ({
    label,
    action: `proposal:${decision}:${id}`,
    style,
  });
  const buttons = remedy.change
    ? [
        [button("Approve", "accept", "primary"), button("Deny", "decline", "danger")],
        [button("For an hour", "hour"), button("For a day", "day")],
      ]
    : [[button("Noted", "note"), button("Deny", "decline", "danger")]];
  return {
    title: "Proposed change",
    lines: [
      ...askerLines(remedy.chain, agentId),
      field("In their way", rule.text),
      field("Change", remedy.change ? first : `None to accept. ${first}`),
      ...rest,
      // Last and on one line, so that their words cannot pass for a part of the card.
      field("Their reason", `“${reason.replace(/[\s\p{Bidi_Control}]+/gu, " ")}”`),
    ],
    buttons,
  };
}
