import { getAgent } from "../../agents/agents.ts";
import { agentsFor, rowsFor } from "../../agents/usable.ts";
import { changesOf } from "../../audit/changes.ts";
import { recordEvent } from "../../audit/events.ts";
import { missingRow } from "../../authority/rows.ts";
import { noRowCard } from "../../decisions/proposing/propose.ts";
import { Problem } from "../../input/problem.ts";
import { field, notice } from "../../outbox/card.ts";
import { clip } from "../../text/text.ts";
import { type Command, inPrivate } from "../command.ts";

const MAX_LISTED = 50;

export const agent: Command = {
  name: "agent",
  usage: "<id>",
  summary: "Choose the agent that answers here",
  async run(context, argument) {
    const { tx, person, at } = context;
    if (!argument) return notice(`You are talking to ${context.agentId}. /agents lists the others.`);
    if (!inPrivate(context) && person.role !== "owner")
      throw new Problem("forbidden", "Only an owner can choose a group's agent.");

    const where = { channel: at.channel, chat: at.chat };
    const before = await tx.db.binding.findFirst({ where });
    async function audit(agent?: string): Promise<void> {
      if (inPrivate(context) || agent === before?.agentId) return;
      const changes = changesOf({ agent: before?.agentId }, { agent }, ["agent"]);
      const detail = { ...where, agent: agent ?? before?.agentId, changes };
      await recordEvent(tx, { type: agent ? "group_bound" : "group_unbound", person: person.id, detail });
    }
    if (argument === "-") {
      await tx.db.binding.deleteMany({ where });
      await audit();
      return notice(
        inPrivate(context)
          ? `You are now talking to ${person.agentId}.`
          : "Everyone here now talks to their own agent.",
      );
    }
    const chosen = await getAgent(tx.db, clip(argument.toLowerCase(), 80));
    const missing = missingRow((await rowsFor(tx.db, chosen.id, person.id, tx.now)) ?? chosen, [
      { kind: "person", ...person },
    ]);
    if (missing) return noRowCard(person.id, chosen.id, missing);
    await tx.db.binding.upsert({
      where: { channel_chat: where },
      create: { ...where, agentId: chosen.id },
      update: { agentId: chosen.id },
    });
    if (inPrivate(context)) return notice(`You are now talking to ${chosen.label} (${chosen.id}).`);
    await audit(chosen.id);
    return notice(`${chosen.label} (${chosen.id}) now answers in this group. "/agent -" undoes that.`);
  },
};

export const agents: Command = {
  name: "agents",
  summary: "The agents that you can talk to",
  personal: true,
  async run({ tx, person, agentId }) {
    const usable = await agentsFor(tx.db, { kind: "person", ...person }, tx.now);
    const lines = usable
      .slice(0, MAX_LISTED)
      .map(({ id, label, domain }) =>
        field(id === agentId ? `${id} (here now)` : id, clip([label, domain].filter(Boolean).join(", "), 160)),
      );
    const more = usable.length > MAX_LISTED ? [`And ${usable.length - MAX_LISTED} more.`] : [];
    return { title: "Agents", lines: [...lines, ...more, "Choose one with /agent <id>."] };
  },
};
