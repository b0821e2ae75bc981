import { everyPerson } from "../access.ts";
import { type Route, route } from "../route.ts";

export function openApiRoute(routes: Route[]): Route {
  return route({
    method: "GET",
    path: "/api/openapi.json",
    access: everyPerson,
    handle: async () => Response.json((await import("../openapi.ts")).describeApi(routes)),
  });
}
