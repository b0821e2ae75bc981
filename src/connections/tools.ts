/** A connection's tools, as runs are offered them. */
import type { Db } from "../db/store.ts";
import type { Outcome, Tool, Write } from "../runs/tools/tool.ts";
import type { Json } from "../text/json.ts";
import { argumentsOf, offeredSchema } from "./arguments.ts";
import type { RunCalls } from "./auth/calls.ts";
import { catalogOf } from "./catalog.ts";
import type { Call, Listing } from "./protocol.ts";
import type { Connection } from "./sealing.ts";
import { pinFiles, takesFiles, withPinsAllowed, withUploads } from "./uploads.ts";

const DEFAULT_TIMEOUT_SECONDS = 60;

export interface Dispatch {
  db: Db;
  reserved: ReadonlySet<string>;
  call(runCalls: RunCalls, call: Call): Promise<Outcome | Write>;
  /** Present where the connection takes a login. */
  signIn?: (runCalls: RunCalls) => Promise<Outcome | Write>;
}

export function toolsOf(connection: Connection, listing: Listing, dispatch: Dispatch): Tool<Json>[] {
  const { id, definition, target } = connection;
  const { signIn } = dispatch;
  const timeoutMs = Math.ceil((definition.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS) * 1000);
  return catalogOf(id, definition, listing, dispatch.reserved).tools.map(({ name, effect, remote }) => {
    let args: Tool<Json>["args"] | undefined;
    return {
      name,
      effect,
      title: remote.title,
      description: remote.description,
      inputSchema: offeredSchema(remote.schema),
      connected: true,
      ...(definition.login === "personal" && { personal: true }),
      address: target + (remote.route?.baseUrl ?? ""),
      get args() {
        args ??= argumentsOf(takesFiles(remote) ? withPinsAllowed(remote.schema) : remote.schema);
        return args;
      },
      ...(takesFiles(remote) && {
        resolve: async (given, db, during) => ({
          args: during ? await pinFiles({ db, run: during.run, signal: during.signal }, remote, given) : given,
        }),
      }),
      ...(signIn && {
        login: { connectionId: id, signIn: (calls, context) => signIn({ connection, calls, context }) },
      }),
      run(given, context) {
        const { callId, signal, run, leaving } = context;
        const call = { tool: remote, args: given, reads: effect === "read", timeoutMs, signal, leaving };
        return withUploads({ db: dispatch.db, run, signal }, remote, given, (uploads) =>
          dispatch.call({ connection, calls: [{ id: callId, name, args: given }], context }, { ...call, uploads }),
        );
      },
    };
  });
}
