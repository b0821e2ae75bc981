import * as z from "zod";
import { changesOf } from "../audit/changes.ts";
import { recordEvent } from "../audit/events.ts";
import { lockTeam } from "../db/locks.ts";
import type { Db, Tx } from "../db/store.ts";
import { Id } from "../input/ids.ts";
import { Problem } from "../input/problem.ts";
import { personEvent } from "../people/people.ts";
import { endPreapprovals } from "../preapprovals/preapprovals.ts";
import { someOf } from "../text/text.ts";
import { Statements } from "./company.ts";

const name = z.string().trim().min(1).max(200);

export const Department = z.strictObject({ id: Id, name, goals: Statements.default([]) });
export const DepartmentPatch = z.strictObject({ id: Id, name, goals: Statements }).partial();

export type Department = z.output<typeof Department>;

export const toDepartment = ({ id, name, goals }: Department): Department => ({ id, name, goals });

export async function getDepartment(db: Db, id: string): Promise<Department> {
  const row = await db.department.findUnique({ where: { id } });
  if (!row) throw new Problem("missing", `There is no department "${id}".`);
  return toDepartment(row);
}

/** Creates the department, or changes the fields given on the one with this id. */
export async function saveDepartment(
  tx: Tx,
  { id, name, goals }: Pick<Department, "id"> & Partial<Department>,
  by?: string,
): Promise<{ department: Department; created: boolean }> {
  await lockTeam(tx);
  const before = await tx.db.department.findUnique({ where: { id } });
  const created = !before;
  const row = await tx.db.department.upsert({
    where: { id },
    create: { id, name: name ?? id, goals: goals ?? [] },
    update: { name, goals },
  });
  await recordEvent(tx, {
    type: created ? "department_created" : "department_changed",
    person: by,
    detail: { department: id, changes: changesOf(before ? toDepartment(before) : undefined, toDepartment(row), []) },
  });
  return { department: toDepartment(row), created };
}

/** Refused while a policy or a row names it: its people would slip out from under them, and a namesake would inherit them. */
export async function removeDepartment(tx: Tx, id: string, by?: string): Promise<void> {
  await lockTeam(tx);
  const before = await getDepartment(tx.db, id);
  const name = `department:${id}`;
  const uses = await tx.db.$queryRaw<{ use: string }[]>`
    SELECT 'the policy ' || id AS use FROM policies WHERE scope = ${name}
    UNION ALL SELECT 'a row of the agent ' || id FROM agents WHERE callers ? ${name}
    ORDER BY use`;
  if (uses.length > 0)
    throw new Problem(
      "conflict",
      `${name} is still named by ${someOf(uses.map(({ use }) => use))}. Remove those first.`,
    );
  await endPreapprovals(tx, { subject: name }, "department deleted", by);
  const people = await tx.db.person.findMany({ where: { departmentId: id }, select: { id: true } });
  await tx.db.department.delete({ where: { id } });
  await recordEvent(
    tx,
    ...people.map((person) => personEvent("person_changed", person.id, { department: id }, {}, by)),
    { type: "department_deleted", person: by, detail: { department: id, changes: changesOf(before, undefined, []) } },
  );
}
