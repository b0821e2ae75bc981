import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { createDocument, type ZodOpenApiContentObject, type ZodOpenApiObject } from "zod-openapi";
import { PACKAGE_ROOT } from "../config/paths.ts";
import { anyone, everyPerson } from "./access.ts";
import { DryRun } from "./edits.ts";
import type { Route } from "./route.ts";

const NONE = z.object({});
const Package = z.object({ version: z.string(), description: z.string() });
const Refusal = z.object({
  error: z.string().describe("What is wrong, beginning with the field if it is one."),
  fields: z.record(z.string(), z.string()).optional().describe("The same for each faulty field, by its path."),
});
const Conditions = z.object({
  "If-Match": z.string().optional().describe("The record's ETag. If it has changed or gone since, the answer is 412."),
  "If-None-Match": z.string().optional().describe("`*` answers 412 rather than replace a record."),
});

export function describeApi(routes: Route[]): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const route of routes.filter(({ summary, method }) => summary && method !== "ALL")) {
    const path = route.path.replace(/:(\w+)/g, "{$1}");
    paths[path] = { ...paths[path], [route.method.toLowerCase()]: operationOf(route) };
  }
  const about = Package.parse(JSON.parse(readFileSync(join(PACKAGE_ROOT, "package.json"), "utf8")));
  const api: ZodOpenApiObject = {
    openapi: "3.1.0",
    info: { title: "Deputy", ...about },
    servers: [{ url: "/" }],
    security: [{ token: [] }],
    paths,
    components: {
      securitySchemes: { token: { type: "http", scheme: "bearer", description: "DEPUTY_API_TOKEN" } },
      responses: { Refusal: { description: "The request was refused.", content: json(Refusal) } },
    },
  };
  return createDocument(api, { allowEmptySchema: { custom: true, transform: true, pipe: true } });
}

function operationOf({ method, path, summary, access, record, rehearses, ...route }: Route): object {
  const { params, query, body, form, response, status, produces } = route;
  const words = path.replace(/^\/api/, "").match(/\w+/g) ?? [];
  const content = produces ? { [produces]: {} } : response && json(response);
  return {
    operationId: [method.toLowerCase(), ...words].join("_"),
    tags: words.slice(0, 1),
    summary,
    ...(access === everyPerson && { description: "Members may call this too, and reach only what is theirs." }),
    ...(access === anyone && { security: [] }),
    requestParams: {
      path: params ?? NONE,
      query: rehearses ? DryRun.extend(query?.shape ?? {}) : (query ?? NONE),
      header: record && rehearses ? Conditions : NONE,
    },
    ...(body && { requestBody: { required: !body.safeParse({}).success, content: json(body) } }),
    ...(form && { requestBody: { required: true, content: { "multipart/form-data": { schema: form } } } }),
    responses: {
      [status ?? (content ? 200 : 204)]: { description: "Done.", content },
      "4XX": { $ref: "#/components/responses/Refusal" },
    },
  };
}

const json = (schema: z.ZodType): ZodOpenApiContentObject => ({ "application/json": { schema } });
