import * as z from "zod";
import { changesOf } from "../audit/changes.ts";
import { recordEvent } from "../audit/events.ts";
import { lockTeam } from "../db/locks.ts";
import type { Db, Tx } from "../db/store.ts";
import { readValue } from "../db/values.ts";
import { TimeZone } from "../people/person.ts";

const name = z.string().trim().max(200);
const statement = z.string().trim().max(5000);
export const Statements = z.array(z.string().trim().min(1).max(1000)).max(100);

/** Stored as the setting `company`. */
export const Company = z.strictObject({
  name: name.default(""),
  vision: statement.default(""),
  mission: statement.default(""),
  values: Statements.default([]),
  goals: Statements.default([]),
  /** For people who have no zone of their own. */
  timezone: TimeZone.nullish(),
});

export const CompanyPatch = z
  .strictObject({
    name,
    vision: statement,
    mission: statement,
    values: Statements,
    goals: Statements,
    timezone: TimeZone.nullable(),
  })
  .partial();

export type Company = z.output<typeof Company>;

export async function readCompany(db: Db): Promise<Company> {
  return Company.parse((await readValue(db, "company")) ?? {});
}

/** Replaces the fields given, and keeps the others. */
export async function saveCompany(tx: Tx, fields: Partial<Company>, by?: string): Promise<Company> {
  await lockTeam(tx);
  const before = await readCompany(tx.db);
  await tx.db.$executeRaw`
    INSERT INTO settings (key, value) VALUES ('company', ${JSON.stringify(fields)}::jsonb)
    ON CONFLICT (key) DO UPDATE SET value = settings.value || EXCLUDED.value`;
  const company = await readCompany(tx.db);
  const changes = changesOf(before, company, ["timezone"]);
  await recordEvent(tx, { type: "company_changed", person: by, detail: { changes } });
  return company;
}
