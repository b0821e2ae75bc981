import * as z from "zod";
import { PageQuery } from "../db/page.ts";
import { type Access, bearerToken, hasApiToken, owners } from "../http/access.ts";
import { ById, listRoute, route } from "../http/route.ts";
import { createThrottle } from "../http/throttle.ts";
import { MIB } from "../input/bytes.ts";
import { AlertmanagerBody, sightingsIn } from "../ops/alertmanager.ts";
import { getIncident, IncidentDetail, ListedIncident, listIncidents } from "../ops/findings.ts";
import { Incident, takeAlerts } from "../ops/incidents.ts";
import { isAlertsToken, issueAlertsToken, revokeAlertsToken } from "../ops/token.ts";

const throttled = createThrottle("batches of alerts");

const alertSenders: Access<true> = async (visit) => {
  const { request, services } = visit;
  const token = bearerToken(request);
  if (hasApiToken(request, services) || (token && (await isAlertsToken(services.store.db, token)))) return true;
  return (await owners(visit)) && true;
};

export const opsRoutes = [
  route({
    method: "POST",
    path: "/api/alerts",
    summary: "Take Alertmanager's webhook. The token from /api/alerts/token works here too",
    access: alertSenders,
    body: AlertmanagerBody,
    maxBodyBytes: 32 * MIB,
    repairsText: true,
    response: z.object({ received: z.int(), changed: z.int().describe("How many were not repeats.") }),
    async handle({ services: { store }, body, bytes }) {
      const changed = await throttled(bytes.length, () => store.transact((tx) => takeAlerts(tx, sightingsIn(body))));
      return { received: body.alerts.length, changed };
    },
  }),
  route({
    method: "POST",
    path: "/api/alerts/token",
    summary: "Make the token that can only post alerts. It is shown once, and ends the one before",
    response: z.object({ token: z.string() }),
    status: 201,
    handle: async ({ services, actor }) => ({
      token: await services.store.transact((tx) => issueAlertsToken(tx, actor.id)),
    }),
  }),
  route({
    method: "DELETE",
    path: "/api/alerts/token",
    summary: "Revoke the token that can only post alerts",
    handle: ({ services, actor }) => services.store.transact((tx) => revokeAlertsToken(tx, actor.id)),
  }),
  listRoute({
    path: "/api/incidents",
    summary: "List incidents",
    query: PageQuery.extend({ status: Incident.shape.status.optional() }),
    plural: "incidents",
    item: ListedIncident,
    list: ({ services, query }) => listIncidents(services.store.db, query),
  }),
  route({
    method: "GET",
    path: "/api/incidents/:id",
    summary: "Get an incident, with its alerts and what each triage found",
    params: ById,
    response: IncidentDetail,
    handle: ({ services, params }) => getIncident(services.store.db, params.id),
  }),
];
