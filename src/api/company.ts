import { Company, CompanyPatch, readCompany, saveCompany } from "../company/company.ts";
import {
  Department,
  DepartmentPatch,
  getDepartment,
  removeDepartment,
  saveDepartment,
  toDepartment,
} from "../company/departments.ts";
import { lockTeam } from "../db/locks.ts";
import { PageQuery, pageArgs, toPage } from "../db/page.ts";
import type { RecordKind } from "../http/edits.ts";
import { ById, listRoute, route, saved } from "../http/route.ts";

const COMPANY: RecordKind = { name: "company", read: ({ db }) => readCompany(db) };
const DEPARTMENT: RecordKind = { name: "department", read: ({ db }, { id = "" }) => getDepartment(db, id) };

export const companyRoutes = [
  route({
    method: "GET",
    path: "/api/company",
    summary: "Get the company's context",
    record: COMPANY,
    response: Company,
    handle: ({ services }) => readCompany(services.store.db),
  }),
  route({
    method: "PUT",
    path: "/api/company",
    summary: "Replace the company's context",
    record: COMPANY,
    body: Company,
    response: Company,
    handle: ({ transact, actor, body }) => transact((tx) => saveCompany(tx, body, actor.id)),
  }),
  route({
    method: "PATCH",
    path: "/api/company",
    summary: "Change part of the company's context",
    record: COMPANY,
    body: CompanyPatch,
    response: Company,
    handle: ({ transact, actor, body }) => transact((tx) => saveCompany(tx, body, actor.id)),
  }),
  listRoute({
    path: "/api/departments",
    summary: "List departments",
    query: PageQuery,
    plural: "departments",
    item: Department,
    list: async ({ services, query }) =>
      toPage(query, await services.store.db.department.findMany(pageArgs(query)), toDepartment),
  }),
  route({
    method: "POST",
    path: "/api/departments",
    summary: "Create a department, or replace the one with this id",
    record: DEPARTMENT,
    body: Department,
    response: Department,
    status: 201,
    async handle({ transact, actor, body }) {
      const { department, created } = await transact((tx) => saveDepartment(tx, body, actor.id));
      return saved(department, created);
    },
  }),
  route({
    method: "GET",
    path: "/api/departments/:id",
    summary: "Get a department",
    record: DEPARTMENT,
    params: ById,
    response: Department,
    handle: ({ services, params }) => getDepartment(services.store.db, params.id),
  }),
  route({
    method: "PATCH",
    path: "/api/departments/:id",
    summary: "Change a department",
    record: DEPARTMENT,
    params: ById,
    body: DepartmentPatch,
    response: Department,
    handle: ({ transact, actor, params: { id }, body }) =>
      transact(async (tx) => {
        await lockTeam(tx);
        await getDepartment(tx.db, id);
        return (await saveDepartment(tx, { ...body, id }, actor.id)).department;
      }),
  }),
  route({
    method: "DELETE",
    path: "/api/departments/:id",
    summary: "Delete a department. Refused while a policy or a row names it",
    record: DEPARTMENT,
    params: ById,
    handle: ({ transact, actor, params }) => transact((tx) => removeDepartment(tx, params.id, actor.id)),
  }),
];
