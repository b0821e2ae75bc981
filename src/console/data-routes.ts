import * as z from "zod";
import { agentsFor } from "../agents/usable.ts";
import { markConsoleOpen } from "../channels/terminal/watched.ts";
import { everyPerson, personOf } from "../http/access.ts";
import { route } from "../http/route.ts";
import { getPerson } from "../people/people.ts";
import { Person } from "../people/person.ts";
import { asChooser } from "../policy/deciders.ts";
import { readNames } from "../reports/names.ts";
import { readSetup, Setup } from "./setup.ts";
import { CardTab, pressButton, WaitingBatch, WaitingCard, waitingBatches, waitingCards } from "./waiting.ts";
import { readWork, Work } from "./work.ts";

/** What the pages need beyond the documented API. These change with the console, so they have no summary. */
export const consoleDataRoutes = [
  route({
    method: "GET",
    path: "/api/console/person",
    access: everyPerson,
    response: Person,
    handle: ({ services, actor }) => getPerson(services.store.db, personOf(actor).id),
  }),
  route({
    method: "GET",
    path: "/api/console/work",
    access: everyPerson,
    response: Work,
    async handle({ services: { store }, actor }) {
      const person = personOf(actor);
      await markConsoleOpen(store.db, person.id);
      return readWork(store.db, person, store.now());
    },
  }),
  route({
    method: "GET",
    path: "/api/console/names",
    access: everyPerson,
    response: z.record(z.string(), z.string()),
    handle: ({ services, actor }) => readNames(services.store.db, personOf(actor)),
  }),
  route({
    method: "GET",
    path: "/api/console/batches",
    access: everyPerson,
    response: z.array(WaitingBatch),
    handle: ({ services: { store }, actor }) => waitingBatches(store.db, personOf(actor), store.now()),
  }),
  route({
    method: "GET",
    path: "/api/console/cards",
    access: everyPerson,
    query: z.strictObject({ tab: CardTab }),
    response: z.array(WaitingCard),
    handle: ({ services: { store }, actor, query }) => waitingCards(store.db, personOf(actor), query.tab, store.now()),
  }),
  route({
    method: "POST",
    path: "/api/console/choices",
    access: everyPerson,
    body: z.strictObject({ action: z.string().max(100), words: z.string().trim().max(10_000).optional() }),
    response: z.object({ outcome: z.string() }),
    handle: async ({ services, actor, body }) => ({
      outcome: await services.store.transact((tx) =>
        pressButton({ tx, services, by: asChooser(personOf(actor)) }, body),
      ),
    }),
  }),
  route({
    method: "GET",
    path: "/api/console/agents",
    access: everyPerson,
    response: z.object({ agents: z.array(z.object({ id: z.string(), label: z.string(), domain: z.string() })) }),
    async handle({ services: { store }, actor }) {
      const { id, name, role, department = null } = await getPerson(store.db, personOf(actor).id);
      return {
        agents: await agentsFor(store.db, { kind: "person", id, name, role, departmentId: department }, store.now()),
      };
    },
  }),
  route({ method: "GET", path: "/api/console/setup", response: Setup, handle: ({ services }) => readSetup(services) }),
  route({
    method: "GET",
    path: "/api/console/audit-types",
    response: z.object({ types: z.array(z.string()) }),
    async handle({ services }) {
      // Hops from each type to the next along the index, where DISTINCT would read every event.
      const rows = await services.store.db.$queryRaw<{ type: string }[]>`
        WITH RECURSIVE found AS (
          SELECT min(type) AS type FROM audit
          UNION ALL SELECT (SELECT min(type) FROM audit WHERE type > found.type) FROM found WHERE type IS NOT NULL)
        SELECT type FROM found WHERE type IS NOT NULL`;
      return { types: rows.map(({ type }) => type) };
    },
  }),
];
