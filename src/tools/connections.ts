// Connecting a service from an owner's chat. The arguments pass through a model and onto a card, so none can hold a
// secret or name a program.
import * as z from "zod";
import { saveAgent } from "../agents/agents.ts";
import { agentFor, PLAIN_CALLER } from "../agents/for-connection.ts";
import { USUAL_HEADER } from "../connections/auth/secret.ts";
import { NoOAuth } from "../connections/auth/set-up.ts";
import type { Connections } from "../connections/connections.ts";
import { addressAt, KNOWN_SERVICES, type KnownService } from "../connections/known-services.ts";
import { ConnectionId, type ConnectionInput, type ConnectionRecord } from "../connections/schemas.ts";
import { groupBy } from "../db/group-by.ts";
import type { Db, Tx } from "../db/store.ts";
import { parseTarget } from "../input/address.ts";
import { Problem } from "../input/problem.ts";
import { SHARED } from "../logins/logins.ts";
import { hostMark } from "../policy/marks.ts";
import { chatOf } from "../runs/audience.ts";
import type { Engine } from "../runs/engine.ts";
import { readMarks } from "../runs/marks.ts";
import type { Run } from "../runs/run.ts";
import type { CallContext } from "../runs/tools/call-context.ts";
import { defineTool } from "../runs/tools/define-tool.ts";
import { type About, result } from "../runs/tools/tool.ts";
import { someOf } from "../text/text.ts";

const Callers = z
  .array(z.string().regex(PLAIN_CALLER, "expected team, team:<person>, department:<id>, scheduler, ops or peer:<user>"))
  .max(100);

const Args = z.strictObject({
  id: ConnectionId,
  service: z.string().max(40).optional(),
  url: z.string().max(500).optional(),
  login: z.enum(["personal", "shared"]).optional(),
  read: Callers.optional(),
  write: Callers.optional(),
});
type Args = z.output<typeof Args>;

type Needs = Pick<Engine, "toolbox"> & { connections: Connections };

/** A long run of letters and digits together, unlike a word or a version. */
const LIKE_A_KEY = /(?=[\w-]*\d)(?=[\w-]*[a-z])[\w-]{20}/i;

function serviceOf({ id, service, url }: Args): KnownService {
  const known = KNOWN_SERVICES.find((each) => each.id === (service ?? id));
  if (known) return known;
  if (!url || (service && service !== "mcp" && service !== "openapi")) {
    const names = KNOWN_SERVICES.map((each) => each.id).join(", ");
    throw new Problem("invalid", `service: expected one of ${names}; or else mcp or openapi, with a url.`);
  }
  const kind = service === "openapi" ? "openapi" : "url";
  return { id, name: id, domain: `whatever is kept in ${id}`, kind, path: "" };
}

/** Deputy will reach it even on a private network, so it must be one that the owner chose and not the model. */
async function typedAddress(db: Db, run: Run | undefined, text: string): Promise<string> {
  const url = parseTarget(text);
  if (url.search || url.hash || LIKE_A_KEY.test(url.pathname))
    throw new Problem("invalid", "url: an address that may hold a secret is connected in the console, never in chat.");
  if (run && !(await readMarks(db, run.sessionId)).has(hostMark(url)))
    throw new Problem("forbidden", `url: the owner has not typed ${url.hostname} here. Ask them for the address.`);
  return url.href;
}

interface Plan {
  /** Absent if it is connected already. */
  fresh?: { input: ConnectionInput; address: string; service: KnownService };
  createdAt?: Date;
  agent?: Awaited<ReturnType<typeof agentFor>>;
}

/** What the call will do. It reaches no server, since nobody has approved that yet. */
async function planOf(args: Args, db: Db, run?: Run): Promise<Plan> {
  const { id, url, read, write } = args;
  const existing = await db.connection.findUnique({ where: { id }, select: { createdAt: true } });
  if (existing && (url ?? args.service ?? args.login))
    throw new Problem(
      "conflict",
      `${id} is connected already. Give only id, read and write to change who may use it. The console changes the rest.`,
    );
  const service = serviceOf(existing ? { id, url: "stored" } : args);
  const agent = read || write ? await agentFor(db, { ...service, id }, args) : undefined;
  if (existing) return { ...existing, agent };

  if (service.needsClient)
    throw new Problem(
      "conflict",
      `${service.name} needs an OAuth client and its secret, so it is connected in /console.`,
    );
  const site = url ? await typedAddress(db, run, url) : service.origin;
  if (!site) throw new Problem("invalid", `url: ask the owner where their ${service.name} is.`);
  const address = addressAt(service, site);
  const { kind } = service;
  const login = args.login ?? (KNOWN_SERVICES.includes(service) ? "personal" : undefined);
  // A REST API gives its document to anyone, so only the owner can say that it takes a token.
  const tokenHeader = service.tokenHeader ?? (kind === "openapi" && login === "shared" ? USUAL_HEADER : undefined);
  return { fresh: { input: { id, [kind]: address, login, tokenHeader }, address, service }, agent };
}

function factsOf({ id, read = [], write = [] }: Args, { fresh, agent }: Plan): About["facts"] {
  const whose =
    fresh?.input.login === "personal" ? "each person's own" : "one for everyone, yours if it takes a sign-in";
  const untried = fresh && KNOWN_SERVICES.includes(fresh.service) && !fresh.service.tried;
  const readers = read.filter((caller) => !write.includes(caller)).join(", ") || "nobody else";
  const facts = {
    Connects: fresh?.address,
    Account: fresh && whose,
    "Take care": untried && `Deputy has never been tried with ${fresh.service.name}.`,
    [agent?.before ? "Changes the agent" : "Creates the agent"]: agent && `${id}, which other agents hand this work to`,
    "May use every tool": agent && ["owners", ...write].join(", "),
    "May only read": agent && readers,
    "No longer has a row": Object.keys(agent?.before?.callers ?? {})
      .filter((caller) => !Object.hasOwn(agent?.after.callers ?? {}, caller))
      .join(", "),
  };
  return Object.entries(facts).flatMap(([label, text]) => (text ? { label, text } : []));
}

/** A server that demands a login and has no OAuth takes a pasted token. */
const reach = ({ connections }: Needs, input: ConnectionInput): ReturnType<Connections["prepare"]> =>
  connections.prepare(input).catch((error: unknown) => {
    if (error instanceof NoOAuth) return connections.prepare({ ...input, tokenHeader: USUAL_HEADER });
    throw error;
  });

/** Sends the owner the way to sign in, if the connection takes a login and they have none. */
async function askToSignIn(
  tx: Tx,
  { connections }: Needs,
  { run, snapshot }: CallContext,
  id: string,
): Promise<boolean> {
  const [at, personId] = [chatOf(run), snapshot.person?.id];
  const logins = { none: { holder: { in: [SHARED, run.root] }, secret: { not: null } } };
  if (!at || !personId || !(await tx.db.connection.count({ where: { id, login: { not: null }, logins } })))
    return false;
  await connections.logins.later(tx, { kind: "begin", personId, at, connectionId: id });
  return true;
}

/** A record as a model reads it: without its address, and with its tools counted. */
export function outlineConnection({ id, login, tools, status, warnings }: ConnectionRecord): object {
  const counts = [...groupBy(tools, ({ effect }) => effect)].map(([effect, { length }]) => [effect, length]);
  return { id, login, tools: Object.fromEntries(counts), status, warnings: someOf(warnings, 3) || undefined };
}

export const connectionSave = defineTool({
  name: "connection_save",
  title: "Connect a service",
  description:
    "Connect a service, or set who may use it. service: a name such as gitea or linear, else mcp or openapi. " +
    "url: as the owner typed it. read, write: all its callers, as in agent_save.",
  effect: "irreversible",
  scope: "owner-in-private",
  readsOutside: true,
  args: Args,
  async resolve(args, db, during) {
    const plan = await planOf(args, db, during?.run);
    return { args, about: { facts: factsOf(args, plan), recordCreatedMs: plan.createdAt?.getTime() } };
  },
  async run(args, context, needs: Needs) {
    const { id } = args;
    const { db, run, snapshot } = context;
    const { fresh } = await planOf(args, db, run);
    const create = fresh && (await reach(needs, fresh.input));
    return async (tx) => {
      const by = snapshot.person?.id;
      // Afresh under the team's lock, since reaching the server took time.
      const { agent } = await planOf(args, tx.db, run);
      const created = await create?.(tx, by);
      if (agent) await saveAgent(tx, agent.after, { by, known: await needs.toolbox.outline(tx.db) });
      const lines = [
        created && `Connected: ${JSON.stringify(outlineConnection(created))}`,
        agent && `The agent ${id} has its tools. Hand it such work with ask_agent; everyone's own agent can too.`,
        created && !agent && "No agent was changed. To give people its tools, call again with id, read and write.",
        (await askToSignIn(tx, needs, context, id)) &&
          "Deputy is telling the owner how to sign in. Do not ask for a token.",
        (await needs.connections.offerLabels(tx, id)) &&
          "Deputy sent a card with the server's labels. Until it is accepted, no tool on it counts as a read.",
      ];
      return result(lines.filter(Boolean).join("\n") || "Nothing needed changing.");
    };
  },
});
