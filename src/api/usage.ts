import * as z from "zod";
import { personLink } from "../authority/chain.ts";
import { type Actor, everyPerson, personOf } from "../http/access.ts";
import { route } from "../http/route.ts";
import { Id } from "../input/ids.ts";
import { Problem } from "../input/problem.ts";
import { BudgetUse, readBudgets } from "../reports/limits.ts";
import { readUsage, UsageReport } from "../reports/usage.ts";
import { confinedTo } from "../reports/viewer.ts";

function keepToOwn({ id, role }: Actor, person: string | undefined): void {
  if (role === "member" && person && person !== id)
    throw new Problem("forbidden", "person: only owners see other people's usage");
}

export const usageRoutes = [
  route({
    method: "GET",
    path: "/api/usage",
    summary: "Money and tokens used, by day, person, agent, model and job",
    access: everyPerson,
    query: z.strictObject({ days: z.coerce.number().int().min(1).max(366).default(30), person: Id.optional() }),
    response: UsageReport,
    handle({ services: { store }, actor, query: { days, person } }) {
      keepToOwn(actor, person);
      return readUsage(store.db, store.now(), { days, root: person ? personLink(person) : confinedTo(actor) });
    },
  }),
  route({
    method: "GET",
    path: "/api/usage/limits",
    summary: "How much of each limit I have spent. An owner may name another person, and also sees the company's",
    access: everyPerson,
    query: z.strictObject({ person: Id.optional() }),
    response: z.object({ limits: z.array(BudgetUse) }),
    async handle({ services: { store }, actor, query: { person } }) {
      keepToOwn(actor, person);
      const limits = await readBudgets(store.db, person ?? personOf(actor).id, store.now());
      return { limits: limits.filter(({ name }) => actor.role === "owner" || name !== "companyMonthlyUsd") };
    },
  }),
];
