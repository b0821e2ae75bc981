import { getAgent } from "../../agents/agents.ts";
import { GRIFFIN } from "../../agents/personal.ts";
import { Problem, parseInput } from "../../input/problem.ts";
import { code, field, notice } from "../../outbox/card.ts";
import { changePerson } from "../../people/people.ts";
import { TimeZone } from "../../people/person.ts";
import { describePolicy } from "../../policy/describe.ts";
import { myArea } from "../../reports/area.ts";
import { addRestriction, listRestrictions, removeRestriction, setOwnInstructions } from "../../rules/own-agent.ts";
import type { Action, Command } from "../command.ts";

const MOST_IN_CHAT = 100;

const SHARED_INSTRUCTIONS = `${GRIFFIN} is shared, so they apply to everyone who uses it. /remember <text> is for you alone.`;

const HOW_TO_RESTRICT =
  "Add one with /restrict deny <tools> or /restrict ask <tools>, optionally followed by when <condition>. " +
  'For example: /restrict ask web_fetch when !args.url.startsWith("https://docs.")';

export const me: Command = {
  name: "me",
  summary: "My area: your context, policies and limits",
  personal: true,
  async run({ tx, services, person, agentId }, argument) {
    const most = argument === "all" ? MOST_IN_CHAT : undefined;
    const area = await myArea(services, { personId: person.id, agentId, most }, tx.db);
    return {
      ...area,
      lines: [...area.lines, 'Yours to change: /timezone, /instructions and /restrict. "/me all" lengthens the lists.'],
    };
  },
};

export const timezone: Command = {
  name: "timezone",
  usage: "<zone>",
  summary: "Set your time zone",
  personal: true,
  async run({ tx, person }, argument) {
    if (!argument) return notice("Name one, as in /timezone Europe/Berlin.");
    await changePerson(tx, person.id, { timezone: parseInput(TimeZone, argument) }, person.id);
    return notice(`Your time zone is now ${argument}.`);
  },
};

export const instructions: Command = {
  name: "instructions",
  usage: "<text>",
  summary: "See or replace your own agent's instructions",
  personal: true,
  async run({ tx, person }, argument) {
    const { id, instructions: before } = await getAgent(tx.db, person.agentId);
    const reach = id === GRIFFIN ? [SHARED_INSTRUCTIONS] : [];
    if (!argument) {
      const how = '/instructions <text> replaces them, and "/instructions -" clears them.';
      return { title: `Instructions of ${id}`, lines: [before ? code(before) : "None.", how, ...reach] };
    }
    await setOwnInstructions(tx, person.id, argument === "-" ? "" : argument);
    return notice(`The instructions of ${id} are changed.`, ...reach, ...(before ? ["They were:", code(before)] : []));
  },
};

export const restrict: Command = {
  name: "restrict",
  usage: "deny|ask <tools>",
  summary: "Restrict your own agent, or list your restrictions",
  personal: true,
  async run({ tx, services, person }, argument) {
    if (!argument) {
      const mine = await listRestrictions(tx.db, person.id);
      return {
        title: "Your restrictions",
        lines: [...mine.map((policy, index) => field(`${index + 1}`, describePolicy(policy))), HOW_TO_RESTRICT],
        buttons: mine.map(({ id }, index) => [{ label: `Remove ${index + 1}`, action: `unrestrict:${id}` }]),
      };
    }
    const at = argument.search(/\swhen\b/);
    const [effect, ...tools] = (at < 0 ? argument : argument.slice(0, at)).split(/[\s,]+/).filter(Boolean);
    if ((effect !== "deny" && effect !== "ask") || tools.length === 0) throw new Problem("invalid", HOW_TO_RESTRICT);
    // Phones curl the quotes that people type.
    const condition =
      at < 0
        ? {}
        : {
            when: argument
              .slice(at + " when".length)
              .trim()
              .replace(/[“”]/g, '"')
              .replace(/[‘’]/g, "'"),
          };
    const reason = `${person.name} chose this for their own agent.`;
    const known = await services.toolbox.outline(tx.db);
    const policy = await addRestriction(tx, person.id, { effect, tools, reason, ...condition }, known);
    return {
      lines: [describePolicy(policy), ...(policy.warnings ?? [])],
      buttons: [[{ label: "Undo", action: `unrestrict:${policy.id}` }]],
    };
  },
};

export const unrestrict: Action = {
  verb: "unrestrict",
  tap: ({ tx, person }, id) => removeRestriction(tx, person.id, id).then(() => notice("Removed the restriction.")),
};
