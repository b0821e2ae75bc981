import * as z from "zod";
import { CLIENT_METADATA_PATH, clientMetadata } from "../connections/auth/client-metadata.ts";
import { PageQuery, pageArgs, toPage } from "../db/page.ts";
import { Way } from "../decisions/kinds/sign-in.ts";
import { anyone, everyPerson, personOf } from "../http/access.ts";
import { ById, listRoute, route } from "../http/route.ts";
import { LoginStatus, loginsOf, STATUS_FIELDS, toStatus } from "../logins/logins.ts";
import { CALLBACK_PATH } from "../logins/secrets.ts";
import { callbackPage } from "./callback-page.ts";

const access = everyPerson;

export const loginRoutes = [
  route({
    method: "GET",
    path: CALLBACK_PATH,
    access: anyone,
    handle: ({ services, request }) => callbackPage(services, new URL(request.url).searchParams),
  }),
  route({
    method: "GET",
    path: CLIENT_METADATA_PATH,
    access: anyone,
    handle({ services }) {
      const ownUrl = services.connections.logins.ownUrl();
      return Response.json({ client_id: ownUrl + CLIENT_METADATA_PATH, ...clientMetadata(ownUrl) });
    },
  }),
  listRoute({
    path: "/api/connections/:id/logins",
    summary: "List who has signed in to a connection",
    params: ById,
    query: PageQuery,
    plural: "logins",
    item: LoginStatus,
    async list({ services: { store, connections }, params, query }) {
      const args = pageArgs(query, { connectionId: (await connections.get(params.id)).id });
      return toPage(query, await store.db.login.findMany({ ...args, select: STATUS_FIELDS }), toStatus);
    },
  }),
  route({
    method: "GET",
    path: "/api/me/logins",
    summary: "The connections that I can sign in to, and whom I am signed in as",
    access,
    response: z.object({ logins: z.array(LoginStatus), next: z.null() }),
    handle: async ({ services, actor }) => ({ logins: await loginsOf(services.store.db, personOf(actor)), next: null }),
  }),
  route({
    method: "POST",
    path: "/api/me/logins/:id/begin",
    summary: "Begin to sign in to a connection. It gives a link, if the connection has OAuth",
    access,
    params: ById,
    response: Way,
    handle: ({ services, actor, params }) => services.connections.logins.begin(params.id, personOf(actor).id),
  }),
  route({
    method: "POST",
    path: "/api/me/logins",
    summary: "Finish a sign-in that I began",
    access,
    body: z.strictObject({
      address: z
        .string()
        .trim()
        .max(16_000)
        .describe("The address that the browser ended on, or the code on that page."),
    }),
    response: LoginStatus,
    status: 201,
    handle: ({ services, actor, body }) => services.connections.logins.finish(personOf(actor).id, body.address),
  }),
  route({
    method: "PUT",
    path: "/api/me/logins/:id",
    summary: "Sign in to a connection with a token",
    access,
    params: ById,
    body: z.strictObject({ token: z.string() }),
    response: LoginStatus,
    handle: ({ services, actor, params, body }) =>
      services.connections.logins.useToken(params.id, personOf(actor).id, body.token),
  }),
  route({
    method: "DELETE",
    path: "/api/me/logins/:id",
    summary: "Forget and revoke my login to a connection",
    access,
    rehearses: true,
    params: ById,
    handle: ({ transact, services: { connections }, actor, params }) =>
      transact((tx) => connections.logins.disconnect(tx, params.id, personOf(actor).id)),
  }),
];
