import * as z from "zod";
import { getAgent } from "../agents/agents.ts";
import type { Db } from "../db/store.ts";
import { everyPerson, personOf } from "../http/access.ts";
import type { RecordKind } from "../http/edits.ts";
import { ById, route } from "../http/route.ts";
import { Problem } from "../input/problem.ts";
import { Card } from "../outbox/card.ts";
import { changePerson, getPerson } from "../people/people.ts";
import { Person, TimeZone } from "../people/person.ts";
import { myArea } from "../reports/area.ts";
import {
  addRestriction,
  listRestrictions,
  Restriction,
  removeRestriction,
  setOwnInstructions,
} from "../rules/own-agent.ts";
import { Own, PolicyRecord } from "./records.ts";

const access = everyPerson;

async function own(db: Db, id: string): Promise<Own> {
  const person = await getPerson(db, id);
  const { instructions } = await getAgent(db, person.agent ?? "");
  return { person, instructions, restrictions: await listRestrictions(db, id) };
}

const record: RecordKind = {
  name: "page",
  reported: [
    "restrictions",
    ...Person.keyof()
      .exclude(["timezone"])
      .options.map((field) => `person.${field}`),
  ],
  read: ({ db }, { actor }) => own(db, personOf(actor).id),
};

/** What anyone may see and change of their own. */
export const meRoutes = [
  route({
    method: "GET",
    path: "/api/me/area",
    summary: "My area, as /me shows it. An owner may name another person, or an agent",
    access,
    query: z.strictObject({
      person: z.string().max(64).optional(),
      agent: z.string().max(64).optional(),
      all: z.stringbool().optional().describe("Shorten no list."),
    }),
    response: Card,
    async handle({ services, actor, query }) {
      if ((query.person || query.agent) && actor.role !== "owner")
        throw new Problem("forbidden", "Only owners may name a person or an agent.");
      const { id, agent = "" } = await getPerson(services.store.db, query.person ?? personOf(actor).id);
      return myArea(services, { personId: id, agentId: query.agent ?? agent, most: query.all ? Infinity : undefined });
    },
  }),
  route({
    method: "GET",
    path: "/api/me",
    summary: "Who I am, with my own agent's instructions and the restrictions that I put on it",
    record,
    access,
    response: Own,
    handle: ({ services, actor }) => own(services.store.db, personOf(actor).id),
  }),
  route({
    method: "PATCH",
    path: "/api/me",
    summary: "Change my time zone, or my own agent's instructions",
    record,
    access,
    body: z.strictObject({ timezone: TimeZone.nullish(), instructions: z.string().optional() }),
    response: Own,
    handle: ({ transact, actor, body: { timezone, instructions } }) =>
      transact(async (tx) => {
        const { id } = personOf(actor);
        if (timezone !== undefined) await changePerson(tx, id, { timezone }, id);
        if (instructions !== undefined) await setOwnInstructions(tx, id, instructions);
        return own(tx.db, id);
      }),
  }),
  route({
    method: "POST",
    path: "/api/me/restrictions",
    summary: "Restrict my own agent",
    access,
    body: Restriction,
    response: PolicyRecord,
    status: 201,
    handle: ({ services, actor, body }) =>
      services.store.transact(async (tx) =>
        addRestriction(tx, personOf(actor).id, body, await services.toolbox.outline(tx.db)),
      ),
  }),
  route({
    method: "DELETE",
    path: "/api/me/restrictions/:id",
    summary: "Remove a restriction that I added",
    rehearses: true,
    access,
    params: ById,
    handle: ({ transact, actor, params }) => transact((tx) => removeRestriction(tx, personOf(actor).id, params.id)),
  }),
];
