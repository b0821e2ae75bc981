import { recordEvent } from "../audit/events.ts";
import type { Statement, Tx } from "../db/store.ts";
import { newId } from "../input/ids.ts";
import { readSettings } from "../settings/settings.ts";
import { clip } from "../text/text.ts";
import { agentEvent, toProfile } from "./agents.ts";

/** The first owner's agent. Unlike anyone else's, it is shared, so it needs a row of its own on the agents it calls. */
export const GRIFFIN = "griffin";

const FOR_ALL = ["knowledge_list", "skill_read", "run_script", "visualize"];
const READS = [...FOR_ALL, "files_list", "files_read", "web_fetch", "web_search", "history_search", "show_media"];
const CHECKS = ["dns_lookup", "http_check", "tls_check"];
const HANDOFFS = ["delegate", "ask_agent", "spawn", "subtasks"];

/** Gives a fresh install its one agent. */
export async function seedGriffin(tx: Statement, builtIns: string[]): Promise<void> {
  await tx.db.$executeRaw`
    INSERT INTO agents (id, label, domain, instructions, tools, callers)
    SELECT ${GRIFFIN}, 'Griffin', 'general help, and handing work to other agents',
      'Help with everyday work. Hand a request to another agent when it is in their domain.', ${builtIns}::text[],
      ${JSON.stringify({
        team: { tools: ["ask_owner", "ask_requester", ...READS, ...HANDOFFS] },
        scheduler: { tools: [...READS, ...CHECKS, ...HANDOFFS] },
        ops: { tools: [...FOR_ALL, ...CHECKS, ...HANDOFFS] },
      })}::jsonb
    WHERE NOT EXISTS (SELECT FROM people)
    ON CONFLICT DO NOTHING`;
}

/** Text takes its direction from its first letter, so "'s agent" after a right-to-left name would be drawn before it. */
const labelFor = (name: string): string =>
  /^\P{L}*(?!\p{sc=Latin})\p{L}/u.test(name) ? `Agent of ${name}` : `${name}'s agent`;

/** Gives a new person their agent, and returns its id. */
export async function createOwnAgent(
  tx: Tx,
  person: { id: string; name: string; isFirstOwner: boolean },
  builtIns: string[],
  by?: string,
): Promise<string> {
  if (person.isFirstOwner) {
    const { count } = await tx.db.agent.updateMany({
      where: { id: GRIFFIN, personId: null },
      data: { personId: person.id },
    });
    if (count === 1) return GRIFFIN;
  }
  const { memberTools = builtIns } = await readSettings(tx.db);
  const plain = `${person.id.slice(0, 50)}-agent`;
  const id = (await tx.db.agent.count({ where: { id: plain } })) === 0 ? plain : `${plain}-${newId().slice(0, 6)}`;
  const row = await tx.db.agent.create({
    data: {
      id,
      label: labelFor(clip(person.name, 80)),
      domain: "one person's everyday work",
      instructions: "",
      tools: memberTools,
      callers: { [`team:${person.id}`]: { tools: "*" }, scheduler: { tools: "*" } },
      personId: person.id,
    },
  });
  await recordEvent(tx, agentEvent(id, undefined, toProfile(row), by));
  return id;
}
