import type { HttpBindings } from "@hono/node-server";
import { Hono } from "hono";
import type { Intake } from "../chat/messenger.ts";
import type { Actor, Authenticator } from "../http/access.ts";
import { createFailureLimit, refuse, refuseProblem } from "../http/refusals.ts";
import type { HttpServices, Route } from "../http/route.ts";
import { clip } from "../text/text.ts";

export interface Site {
  routes: Route[];
  authenticators: Authenticator[];
}

const DEFAULT_HEADERS = { "cache-control": "no-store", "x-content-type-options": "nosniff" };

export function createApp(
  services: HttpServices,
  intake: Intake,
  { routes, authenticators }: Site,
): Hono<{ Bindings: HttpBindings }> {
  const app = new Hono<{ Bindings: HttpBindings }>();
  const refuseUnauthenticated = createFailureLimit(() => services.store.now());

  async function signedIn(request: Request): Promise<Actor | undefined> {
    for (const authenticate of authenticators) {
      const actor = await authenticate(request, services);
      if (actor) return actor;
    }
    return undefined;
  }

  app.use(async (context, next) => {
    await next();
    for (const [name, value] of Object.entries(DEFAULT_HEADERS)) {
      if (!context.res.headers.has(name)) context.res.headers.set(name, value);
    }
  });

  for (const route of routes) {
    app.on(route.method, route.path, async ({ req, env }) => {
      const request = req.raw;
      const visit = { services, intake, request, params: req.param(), query: req.query() };
      try {
        const response = await route.serve({ ...visit, signedIn: () => signedIn(request) });
        return response ?? refuseUnauthenticated(`${env.incoming.socket.remoteAddress} ${route.method} ${route.path}`);
      } catch (error) {
        const refusal = refuseProblem(error);
        if (refusal) return refusal;
        services.log.error({ error, method: route.method, route: route.path }, "request_failed");
        return refuse(500, "Deputy could not complete this. Its log says where it failed, and /healthz what is down.");
      }
    });
  }

  for (const path of new Set(routes.map((route) => route.path))) {
    const allow = routes.flatMap((route) => (route.path === path ? route.method : [])).join(", ");
    app.all(path, ({ req }) => refuse(405, `${path} takes ${allow}, not ${req.method}.`, { allow }));
  }
  return app.notFound(({ req }) =>
    refuse(404, `There is no route ${clip(req.path, 200)}. A gateway lists its routes at /api/openapi.json.`),
  );
}
