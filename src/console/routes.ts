import * as z from "zod";
import { type Access, anyone, everyPerson, personOf } from "../http/access.ts";
import { readJson } from "../http/body.ts";
import { route } from "../http/route.ts";
import { parseInput } from "../input/problem.ts";
import { redeemSignIn, signOut } from "../people/sign-ins.ts";
import { readCookie, refuseForgery, settingCookie } from "./cookie.ts";
import { consoleDataRoutes } from "./data-routes.ts";
import { serveFile } from "./files.ts";

const Link = z.strictObject({ code: z.string().max(200) });

/** A link's code is a credential like any other, so wrong ones count towards the same limit. Gives the new cookie. */
const bySpendingLink: Access<string> = async ({ request, services }) => {
  refuseForgery(request);
  const { code } = parseInput(Link, await readJson(request, {}));
  return services.store.transact((tx) => redeemSignIn(tx, code));
};

export const consoleRoutes = [
  route({ method: "GET", path: "/", access: anyone, handle: ({ request }) => serveFile(request, "index.html") }),
  route({
    method: "GET",
    path: "/assets/:name",
    access: anyone,
    params: z.object({ name: z.string() }),
    handle: ({ request, params }) => serveFile(request, params.name),
  }),
  route({
    method: "POST",
    path: "/api/console/sign-in",
    access: bySpendingLink,
    handle: ({ request, services, actor: cookie }) => settingCookie(request, services.config, cookie),
  }),
  route({
    method: "POST",
    path: "/api/console/sign-out",
    access: everyPerson,
    body: z.strictObject({ everywhere: z.boolean().default(false) }),
    async handle({ request, services: { store, config }, actor, body }) {
      const cookie = body.everywhere ? undefined : (readCookie(request, config) ?? "");
      await store.transact((tx) => signOut(tx, personOf(actor).id, cookie));
      return settingCookie(request, config);
    },
  }),
  ...consoleDataRoutes,
];
