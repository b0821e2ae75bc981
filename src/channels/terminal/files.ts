// Large files, to and from a chat's client. They take their turns with all the others.
import { personLink } from "../../authority/chain.ts";
import { readBytes } from "../../db/bytes.ts";
import { Prisma } from "../../db/generated/client.ts";
import type { Db } from "../../db/store.ts";
import type { Route } from "../../http/route.ts";
import { MIB } from "../../input/bytes.ts";
import { Problem } from "../../input/problem.ts";
import { type Heavy, inTurn, LARGE_FILE_BYTES } from "../../queue/turns.ts";
import { receive } from "../../workspace/receive.ts";
import type { OwnChat } from "./channel.ts";
import { Content, MAX_SENT_FILE_BYTES } from "./wire.ts";

export const MAX_BODY_BYTES = Math.ceil((MAX_SENT_FILE_BYTES * 4) / 3 / MIB + 1) * MIB;

const workOf = (personId: string, signal: AbortSignal): Heavy => ({ run: { root: personLink(personId) }, signal });

/** A body that is declared large is parsed and stored in its turn. The route itself refuses one that is too large. */
export const takingLargeBodiesInTurn = (route: Route): Route => ({
  ...route,
  async serve(visit) {
    const { url, method, headers, signal } = visit.request;
    const declared = Number(headers.get("content-length"));
    if (declared < LARGE_FILE_BYTES || declared > MAX_BODY_BYTES) return route.serve(visit);
    const actor = await visit.signedIn();
    if (!actor) return undefined;
    const withBody = await receive(visit.request.body, MAX_BODY_BYTES, signal);
    if (!withBody) throw new Problem("too-large", `The body is larger than ${MAX_BODY_BYTES / MIB} MiB.`);
    return withBody(workOf(actor.id ?? actor.name, signal), (body) =>
      route.serve({ ...visit, request: new Request(url, { method, headers, signal, body }) }),
    );
  },
});

export async function readFile(
  db: Db,
  { channel, chat }: OwnChat,
  id: string,
  signal: AbortSignal,
): Promise<{ mediaType: string; data: Uint8Array }> {
  const from = Prisma.sql`outbox WHERE (id, channel, chat) = (${BigInt(id)}, ${channel}, ${chat}) AND data IS NOT NULL`;
  const [row] = await db.$queryRaw<{ message: unknown; sizeBytes: number }[]>`
    SELECT message, length(data) AS "sizeBytes" FROM ${from}`;
  const content = Content.safeParse(row?.message).data;
  const file = content?.kind === "said" ? content.file : content?.kind === "file" ? content : undefined;
  const missing = new Problem("missing", `There is no file ${id} in this chat.`);
  if (!row || !file) throw missing;
  const load = (): Promise<Buffer | undefined> => readBytes(db, from);
  // A chat's pictures do not wait for the documents that its agent is reading.
  const data = await (row.sizeBytes < LARGE_FILE_BYTES ? load() : inTurn(workOf(chat, signal), row.sizeBytes, load));
  if (!data) throw missing;
  return { mediaType: file.mediaType, data };
}
