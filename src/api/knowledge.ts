import { GRIFFIN } from "../agents/personal.ts";
import { personLink } from "../authority/chain.ts";
import type { Prisma, Note as Row } from "../db/generated/client.ts";
import { PageQuery, pageArgs, toPage } from "../db/page.ts";
import type { Tx } from "../db/store.ts";
import { followNote } from "../decisions/kinds/review.ts";
import { personOf } from "../http/access.ts";
import type { RecordKind } from "../http/edits.ts";
import { ById, listRoute, route, saved } from "../http/route.ts";
import { Id } from "../input/ids.ts";
import {
  awaitsReview,
  editNote,
  getNote,
  latestText,
  lockNote,
  lockNotesOf,
  type NoteChange,
  NoteText,
  readableBy,
  withStatus,
  writeNote,
} from "../knowledge/notes.ts";
import { Note } from "./records.ts";
import { dateOf, Review, reviewedRoutes } from "./reviewed.ts";

/** The fields that Deputy sets are accepted and ignored, so that a note can be sent back as it came. */
const NotePatch = Note.partial();
const NewNote = NotePatch.extend({ ...NoteText.shape, agent: Id.default(GRIFFIN) });

function toNote(row: Row): Note {
  const { id, title, body, revision, status } = row;
  return {
    id,
    agent: row.agentId ?? "",
    ...latestText(row),
    shared: row.edit ? { title, body } : undefined,
    writer: row.root,
    revision,
    status: awaitsReview(row) ? "pending" : status,
    reviewer: row.reviewerId,
    expiresAt: row.expiresAt?.toISOString() ?? null,
    createdAt: row.createdAt.toISOString(),
    updatedAt: row.updatedAt.toISOString(),
  };
}

/** Skills have routes of their own. */
const notesFor = (owner?: string): Prisma.NoteWhereInput => ({ agentId: { not: null }, ...readableBy(owner) });

const followed = (tx: Tx, change: NoteChange): Promise<Note> => followNote(tx, change).then(() => toNote(change.note));

const record: RecordKind = {
  name: "note",
  reported: ["updatedAt"],
  /** A note that is posted without a known id replaces its writer's own with that title. */
  async read(tx, { actor, id = "", body }) {
    const root = personLink(actor.id ?? "");
    await lockNotesOf(tx, root);
    const posted = NewNote.safeParse(body).data;
    const row =
      (await tx.db.note.findFirst({ where: { id, ...notesFor(actor.id) } })) ??
      (posted && (await tx.db.note.findFirst({ where: { root, agentId: posted.agent, title: posted.title } })));
    return row ? toNote(await lockNote(tx, row.id)) : undefined;
  },
};

export const knowledgeRoutes = [
  listRoute({
    path: "/api/knowledge",
    summary: "List notes, but for other people's that were denied",
    query: PageQuery.extend({ agent: Id.optional(), status: Note.shape.status.optional() }),
    plural: "notes",
    item: Note,
    async list({ services, actor, query }) {
      const args = pageArgs(
        query,
        notesFor(actor.id),
        { agentId: query.agent },
        query.status ? withStatus(query.status) : {},
      );
      return toPage(query, await services.store.db.note.findMany(args), toNote);
    },
  }),
  route({
    method: "POST",
    path: "/api/knowledge",
    summary: "Write a note, or replace the one with this id or your own with this title. It still needs a review",
    record,
    body: NewNote,
    response: Note,
    status: 201,
    handle: ({ transact, actor, body: { id = "", agent, title, body, expiresAt } }) =>
      transact(async (tx) => {
        const text = { title, body, expiresAt: dateOf(expiresAt) };
        const change = (await tx.db.note.count({ where: { id, agentId: agent, ...readableBy(actor.id) } }))
          ? await editNote(tx, id, text, { by: actor.id })
          : await writeNote(tx, { root: personLink(personOf(actor).id), agentId: agent }, text);
        return saved(await followed(tx, change), !change.before);
      }),
  }),
  route({
    method: "PATCH",
    path: "/api/knowledge/:id",
    summary: "Change a note's title, body or expiry. New text needs a new review",
    record,
    params: ById,
    body: NotePatch,
    response: Note,
    handle: ({ transact, actor, params, body: { title, body, expiresAt } }) =>
      transact(async (tx) => {
        await getNote(tx.db, params.id, notesFor(actor.id));
        const change = await editNote(tx, params.id, { title, body, expiresAt: dateOf(expiresAt) }, { by: actor.id });
        return followed(tx, change);
      }),
  }),
  ...reviewedRoutes({
    path: "/api/knowledge/:id",
    record,
    params: ById,
    review: Review,
    response: Note,
    find: (db, { id }, actor) => getNote(db, id, notesFor(actor.id)),
    show: toNote,
  }),
];
