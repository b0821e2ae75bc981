import * as z from "zod";
import { personLink } from "../../authority/chain.ts";
import { Id } from "../../config/ids.ts";
import { Problem } from "../../config/problem.ts";
import { readUsage, UsageReport } from "../../runs/usage.ts";
import { confinedTo } from "../../runs/work.ts";
import { everyPerson } from "../access.ts";
import { route } from "../route.ts";

export const usageRoutes = [
  route({
    method: "GET",
    path: "/api/usage",
    summary: "Tokens used, by day and by person",
    access: everyPerson,
    query: z.strictObject({ days: z.coerce.number().int().min(1).max(366).default(30), person: Id.optional() }),
    response: UsageReport,
    handle({ services: { store }, actor, query: { days, person } }) {
      if (actor.role === "member" && person && person !== actor.id)
        throw new Problem("forbidden", "person: only owners see other people's usage");
      return readUsage(store.db, store.now(), { days, root: person ? personLink(person) : confinedTo(actor) });
    },
  }),
];
