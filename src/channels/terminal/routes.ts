import * as z from "zod";
import { PageQuery } from "../../db/page.ts";
import type { Actor } from "../../http/access.ts";
import { everyPerson } from "../../http/access.ts";
import { type HttpServices, route } from "../../http/route.ts";
import { MIB } from "../../input/bytes.ts";
import { firstOwnerOrNew } from "../../people/people.ts";
import type { OwnChat } from "./channel.ts";
import { readFile } from "./files.ts";
import { follow } from "./follow.ts";
import { headOf, readHistory } from "./history.ts";
import { openChat, say, tap } from "./inbound.ts";
import { eventStream } from "./stream.ts";
import { Accepted, History, MAX_SENT_FILE_BYTES, OwnChannel, Saying, Serial, Tapping } from "./wire.ts";

/** Room for the largest file in base64, and for the text beside it. */
const MAX_BODY_BYTES = Math.ceil((MAX_SENT_FILE_BYTES * 4) / 3 / MIB + 1) * MIB;

const params = z.object({ channel: OwnChannel });

/** Any other type could be a page or a script, so it is served as a download of no type. */
const SHOWN_INLINE = /^image\/(png|jpeg|gif|webp)$/;

/** Every route acts on the caller's own chat, so none can name another's. */
async function chatOf(call: {
  services: HttpServices;
  actor: Actor;
  params: { channel: OwnChannel };
}): Promise<OwnChat> {
  const { store, builtIns } = call.services;
  const personId = call.actor.id ?? (await store.transact((tx) => firstOwnerOrNew(tx, builtIns)));
  return openChat(store.db, call.params.channel, personId);
}

export const chatRoutes = [
  route({
    method: "GET",
    path: "/api/chat/:channel/messages",
    summary: "Read your own chat, newest first",
    access: everyPerson,
    params,
    query: PageQuery.extend({ cursor: Serial.optional() }),
    response: History,
    handle: async (call) => readHistory(call.services.store, await chatOf(call), call.query),
  }),
  route({
    method: "POST",
    path: "/api/chat/:channel/messages",
    summary: "Send a message, a file or a /command in your own chat",
    access: everyPerson,
    params,
    body: Saying,
    maxBodyBytes: MAX_BODY_BYTES,
    repairsText: true,
    response: Accepted,
    status: 202,
    async handle(call) {
      const at = await chatOf(call);
      const accepted = await say(call.services.store, call.intake, at, call.body);
      // Its followers last looked when the line was stored, before there was a run to stop.
      call.services.signals.publish({ topic: "outbox", ...at });
      return accepted;
    },
  }),
  route({
    method: "POST",
    path: "/api/chat/:channel/taps",
    summary: "Tap a button in your own chat",
    access: everyPerson,
    params,
    body: Tapping,
    response: Accepted,
    handle: async (call) => tap(call.intake, await chatOf(call), call.body),
  }),
  route({
    method: "GET",
    path: "/api/chat/:channel/events",
    summary: "Follow your own chat as server-sent events, from `Last-Event-ID`, or `after`, or now",
    access: everyPerson,
    params,
    query: z.strictObject({ after: Serial.optional() }),
    produces: "text/event-stream",
    async handle(call) {
      const { services, request, query } = call;
      const at = await chatOf(call);
      const resumed = Serial.safeParse(request.headers.get("last-event-id")).data;
      const cursor = resumed ?? query.after ?? String(await headOf(services.store, at));
      return eventStream(at.chat, cursor, request.signal, (signal) => follow(services, at, cursor, signal));
    },
  }),
  route({
    method: "GET",
    path: "/api/chat/:channel/files/:id",
    summary: "Fetch the file of a message in your own chat",
    access: everyPerson,
    params: params.extend({ id: Serial }),
    produces: "application/octet-stream",
    async handle(call) {
      const { services, params, request } = call;
      const { mediaType, data } = await readFile(services.store.db, await chatOf(call), params.id, request.signal);
      const inline = SHOWN_INLINE.test(mediaType);
      return new Response(data, {
        headers: {
          "content-type": inline ? mediaType : "application/octet-stream",
          "content-disposition": inline ? "inline" : "attachment",
        },
      });
    },
  }),
];
