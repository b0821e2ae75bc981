import { PageQuery, pageArgs, toPage } from "../db/page.ts";
import type { RecordKind } from "../http/edits.ts";
import { ById, listRoute, route, saved } from "../http/route.ts";
import { changePerson, getPerson, savePerson } from "../people/people.ts";
import { PERSON_PARTS, Person, PersonPatch, toPerson } from "../people/person.ts";
import { removePerson } from "../retention/remove.ts";

/** Identities are not among these: people link them in chat, and a record written before that must not lock them out. */
const CLEARED = { department: null, jobDescription: null, timezone: null };

const record: RecordKind = { name: "person", read: ({ db }, { id = "" }) => getPerson(db, id) };

export const peopleRoutes = [
  listRoute({
    path: "/api/people",
    summary: "List people",
    query: PageQuery,
    plural: "people",
    item: Person,
    list: async ({ services, query }) =>
      toPage(query, await services.store.db.person.findMany({ ...pageArgs(query), include: PERSON_PARTS }), toPerson),
  }),
  route({
    method: "POST",
    path: "/api/people",
    summary: "Add a person with their agent, or replace the one with this id. Identities that are left out stay",
    record,
    body: Person,
    response: Person,
    status: 201,
    async handle({ transact, services: { builtIns }, actor, body }) {
      const { person, created } = await transact((tx) => savePerson(tx, { ...CLEARED, ...body }, builtIns, actor.id));
      return saved(person, created);
    },
  }),
  route({
    method: "GET",
    path: "/api/people/:id",
    summary: "Get a person",
    record,
    params: ById,
    response: Person,
    handle: ({ services, params }) => getPerson(services.store.db, params.id),
  }),
  route({
    method: "PATCH",
    path: "/api/people/:id",
    summary: "Change a person. `null` clears a field",
    record,
    params: ById,
    body: PersonPatch,
    response: Person,
    handle: ({ transact, actor, params, body }) => transact((tx) => changePerson(tx, params.id, body, actor.id)),
  }),
  route({
    method: "DELETE",
    path: "/api/people/:id",
    summary: "Remove a person, with their agent, work and history",
    record,
    params: ById,
    handle: ({ transact, services, actor, params }) =>
      transact((tx) => removePerson(tx, services, params.id, actor.id)),
  }),
];
