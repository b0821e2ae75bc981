import * as z from "zod";
import { parseTarget } from "../../input/address.ts";
import { Problem } from "../../input/problem.ts";
import { siteOf } from "../../policy/doubts.ts";
import { linkMarks, urlMark } from "../../policy/marks.ts";
import type { CallContext } from "../../runs/tools/call-context.ts";
import { defineTool } from "../../runs/tools/define-tool.ts";
import { result, type Tool } from "../../runs/tools/tool.ts";
import { clip } from "../../text/text.ts";
import { Offset, pageFor } from "../paging.ts";
import { lookUpDns, RECORD_TYPES } from "./dns-lookup.ts";
import { withFetched } from "./fetch.ts";
import { CheckHeaders } from "./headers.ts";
import { checkHttp } from "./http-check.ts";
import { readFetched } from "./page.ts";
import { canonical, hostOf, type Reach, Url } from "./reach.ts";
import { checkTls } from "./tls-check.ts";

export function reachOf({ snapshot, signal, whyNotWith, mark }: CallContext): Reach {
  const { privateHosts, nameServers } = snapshot.settings.network;
  function checkRedirect(to: URL): void {
    const url = to.href;
    const rule = whyNotWith({ url });
    if (rule) throw new Problem("forbidden", `It redirects to ${clip(url, 300)}, which was not followed. ${rule.text}`);
    mark(urlMark(to));
  }
  return { allowed: privateHosts, nameServers, signal, checkRedirect };
}

export const webFetch = defineTool({
  name: "web_fetch",
  description: "Read a web page or online document.",
  effect: "read",
  readsOutside: true,
  reaches: { argument: "url" },
  args: z.strictObject({ url: Url, offset: Offset }),
  run: async ({ url, offset }, context) => {
    const text = await withFetched(context, url, reachOf(context), (file) =>
      readFetched(file, context.signal, { verbatim: context.inScript }),
    );
    const page = pageFor(context, text, offset);
    // Only a job can be allowed to follow links.
    if (context.claims.job) context.mark(...linkMarks(page));
    return result(page);
  },
});

export const dnsLookup = defineTool({
  name: "dns_lookup",
  description: "A name's DNS records, or an IP's name.",
  effect: "read",
  readsOutside: true,
  reaches: { argument: "name", namedHostWillDo: true },
  args: z.strictObject({
    name: canonical(hostOf),
    // As text, which keeps the list out of every prompt.
    type: z.string().toUpperCase().pipe(z.enum(RECORD_TYPES)).optional(),
  }),
  run: async ({ name, type }, context) => result(await lookUpDns(name, { ...reachOf(context), type })),
});

export const httpCheck: Tool<unknown, unknown> = defineTool({
  name: "http_check",
  description: "A URL's status, redirects, time and headers.",
  effect: "read",
  readsOutside: true,
  reaches: { argument: "url", namedHostWillDo: true },
  args: z.strictObject({ url: Url, headers: CheckHeaders.optional() }),
  async run(args, context) {
    const reach = reachOf(context);
    // With a Host header the server answers as that site, so policies must allow that address too.
    function checkSite(url: string): void {
      const site = siteOf(httpCheck, { ...args, url });
      const rule = site && context.whyNotWith({ url: site.href });
      if (rule) throw new Problem("forbidden", `With that Host header it asks for ${site.host}. ${rule.text}`);
    }
    function checkRedirect(to: URL): void {
      if (to.origin === parseTarget(args.url).origin) checkSite(to.href);
      reach.checkRedirect?.(to);
    }
    checkSite(args.url);
    return result(await checkHttp(args.url, { ...reach, checkRedirect, headers: args.headers }));
  },
});

export const tlsCheck = defineTool({
  name: "tls_check",
  description: "The certificate at host[:port]: trust, expiry, names.",
  effect: "read",
  readsOutside: true,
  reaches: { argument: "host", namedHostWillDo: true },
  args: z.strictObject({ host: canonical(({ host }) => host) }),
  run: async ({ host }, context) => result(await checkTls(host, reachOf(context), context.now)),
});
