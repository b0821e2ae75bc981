import * as z from "zod";
import { route } from "../http/route.ts";
import { Id } from "../input/ids.ts";
import { describeEffect } from "../reports/effects.ts";
import { MAX_IMPORT_BYTES, SkillAgents } from "../skills/skill.ts";
import { cleanText, clip } from "../text/text.ts";
import { exportJson } from "../transfer/export.ts";
import { importBatch } from "../transfer/import.ts";
import type { Source } from "../transfer/read.ts";
import { Imported } from "../transfer/result.ts";

const CommaList = z.string().transform((ids) => ids.split(","));

const Upload = z.strictObject({
  file: z.array(z.file("expected a file with its name"), "choose at least one file").min(1),
});

const sourceOf = async (file: File): Promise<Source> => ({
  name: clip(cleanText(file.name), 300),
  bytes: new Uint8Array(await file.arrayBuffer()),
});

const replacedBy = ({ imported }: Imported): string[] =>
  Imported.shape.imported.element.shape.kind.options.flatMap((kind) => {
    const ids = imported.filter((each) => each.kind === kind && !each.created).map(({ id }) => id);
    return ids.length > 0 ? describeEffect({ says: "Replaces #", noun: [kind, `${kind}s`] }, ids) : [];
  });

export const transferRoutes = [
  route({
    method: "POST",
    path: "/api/import",
    summary: "Create or replace the agents and skills in the files of a multipart form: all of them, or none",
    rehearses: true,
    query: z.strictObject({
      agents: CommaList.pipe(SkillAgents).optional().describe("Those that get the skills, with commas between."),
    }),
    form: Upload,
    maxBodyBytes: MAX_IMPORT_BYTES,
    response: Imported,
    async handle({ services, actor, query, body, transact }) {
      const { readBatch } = await import("../transfer/read.ts");
      const batch = readBatch(await Promise.all(body.file.map(sourceOf)));
      return transact((tx) => importBatch(tx, services, batch, { agents: query.agents, by: actor.id }), replacedBy);
    },
  }),
  route({
    method: "GET",
    path: "/api/export",
    summary: "Export agents as a file that an import takes",
    query: z.strictObject({
      agents: CommaList.pipe(z.array(Id)).default([]).describe("With commas between. All of them by default."),
      skills: z.stringbool().optional().describe("With their approved skills."),
    }),
    produces: "application/json",
    handle: async ({ services, query }) =>
      new Response(await exportJson(services.store.db, { ids: query.agents, skills: query.skills }), {
        headers: { "content-type": "application/json", "content-disposition": 'attachment; filename="agents.json"' },
      }),
  }),
];
