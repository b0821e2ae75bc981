// Notes and skills are stored and reviewed alike, so they share these routes.
import * as z from "zod";
import type { Note as Row } from "../db/generated/client.ts";
import type { Db } from "../db/store.ts";
import { followDeletion, followNote } from "../decisions/kinds/review.ts";
import type { Actor } from "../http/access.ts";
import type { RecordKind } from "../http/edits.ts";
import { type Fields, type Route, route } from "../http/route.ts";
import { deleteNote, reviewNote } from "../knowledge/notes.ts";
import { Note } from "./records.ts";

export const Review = z.strictObject({
  approved: z.boolean(),
  revision: z.int().optional().describe("The revision that you read. The review is refused if there is a newer one."),
  expiresAt: Note.shape.expiresAt,
});

export const dateOf = (time: string | null | undefined): Date | null | undefined =>
  typeof time === "string" ? new Date(time) : time;

interface Reviewed<Params, Shown> {
  path: string;
  record: RecordKind;
  params: Fields<Params>;
  review: z.ZodType<z.output<typeof Review>>;
  response: z.ZodType<Shown>;
  find: (db: Db, params: Params, actor: Actor) => Promise<Row>;
  show: (row: Row) => Shown;
}

/** Get, review and delete. */
export function reviewedRoutes<Params, Shown>(kind: Reviewed<Params, Shown>): Route[] {
  const { path, record, params, review, response, find, show } = kind;
  return [
    route({
      method: "GET",
      path,
      summary: `Get a ${record.name}`,
      record,
      params,
      response,
      handle: async (call) => show(await find(call.services.store.db, call.params, call.actor)),
    }),
    route({
      method: "POST",
      path: `${path}/review`,
      summary: `Share a ${record.name} with those who call its agent, or stop sharing it`,
      record,
      params,
      body: review,
      response,
      handle: ({ actor, body, transact, ...call }) =>
        transact(async (tx) => {
          const { id } = await find(tx.db, call.params, actor);
          const change = await reviewNote(tx, id, { ...body, expiresAt: dateOf(body.expiresAt) }, actor.id);
          await followNote(tx, change);
          return show(change.note);
        }),
    }),
    route({
      method: "DELETE",
      path,
      summary: `Delete a ${record.name}`,
      record,
      params,
      handle: ({ actor, transact, ...call }) =>
        transact(async (tx) => {
          const { id } = await find(tx.db, call.params, actor);
          await followDeletion(tx, await deleteNote(tx, id, { by: actor.id }));
        }),
    }),
  ];
}
