import * as z from "zod";
import type { Services } from "../chat/services.ts";
import { readCompany } from "../company/company.ts";

export const Setup = z.record(
  z.enum(["model", "messenger", "company", "connection", "agent", "colleague"]),
  z.boolean(),
);
export type Setup = z.output<typeof Setup>;

/** Which of an install's first steps are done. */
export async function readSetup({ store: { db }, models, messengers }: Services): Promise<Setup> {
  return {
    model: models.nameOf({}) !== undefined,
    messenger: messengers.size > 0,
    company: Boolean((await readCompany(db)).name),
    connection: (await db.connection.count()) > 0,
    agent: (await db.agent.count({ where: { personId: null } })) > 0,
    colleague: (await db.person.count()) > 1,
  };
}
