/** A call on a connection that takes a login: whose it is, and what happens when there is none that works. */
import { idIn, isUnattended } from "../../authority/chain.ts";
import type { Tx } from "../../db/store.ts";
import { awaitSignIn, type Need } from "../../decisions/kinds/sign-in.ts";
import { whyJobMayNotUse } from "../../jobs/logins.ts";
import { pauseJobsNeeding } from "../../logins/jobs.ts";
import { type LoginKey, lockLogin, SHARED } from "../../logins/logins.ts";
import { queueTasks } from "../../logins/tasks.ts";
import type { CallContext } from "../../runs/tools/call-context.ts";
import { failure, type NamedCall, type Outcome, type Write } from "../../runs/tools/tool.ts";
import { printJson } from "../../text/json.ts";
import type { ConnectionClient } from "../client.ts";
import { type Call, type Denied, DeniedListing, TOKEN_REFUSED } from "../protocol.ts";
import type { Connection } from "../sealing.ts";
import { askWhoAmI } from "./account.ts";
import type { LoginClients } from "./clients.ts";
import { type AuthParts, loadOAuth } from "./parts.ts";
import { isWorking, loseLogin, readLogin, refreshLogin, type StoredLogin, type WorkingLogin } from "./refresh.ts";
import { begin } from "./sign-in.ts";

/** Calls on one connection by their names in Deputy, and the run that makes them. */
export interface RunCalls {
  connection: Connection;
  calls: NamedCall[];
  context: CallContext;
}

const keyOf = ({ connection, context }: RunCalls): LoginKey => ({
  connectionId: connection.id,
  holder: connection.definition.login === "personal" ? context.run.root : SHARED,
});

/** Refuses a job that may not use this login. Any other is noted as needing it, so that it is paused without it. */
async function admitJob({ store }: AuthParts, key: LoginKey, context: CallContext): Promise<Write | undefined> {
  const { job } = context.claims;
  if (!job) return undefined;
  const refusal = key.holder !== SHARED && whyJobMayNotUse(context, key.connectionId);
  if (refusal) return refusal;
  await store.hot.$executeRaw`
    UPDATE jobs SET needs = needs || ${key.connectionId}::text WHERE id = ${job.id} AND ${key.connectionId} <> ALL(needs)`;
  return undefined;
}

export async function callWithLogin(
  parts: AuthParts,
  clients: LoginClients,
  runCalls: RunCalls,
  call: Call,
): Promise<Outcome | Write> {
  const { connection, context } = runCalls;
  const key = keyOf(runCalls);
  const refusal = await admitJob(parts, key, context);
  if (refusal) return refusal;

  let login = await readLogin(parts, connection, key);
  const isDue = isWorking(login) && (login.secret.refreshAtMs ?? Infinity) <= context.now.getTime();
  if (isWorking(login) && isDue && login.secret.refreshToken) login = await refreshLogin(parts, connection, login);

  for (let renewed = false; isWorking(login); renewed = true) {
    const outcome = await clients.of(connection, login).call(call);
    if (outcome.kind !== "denied") return outcome;
    if (outcome.status !== TOKEN_REFUSED) return lackingScope(parts, runCalls, login, outcome);
    // The server has run the tool, so only a read can be made again, and its words may be about something else.
    const final = outcome.inResult && (!call.reads || renewed || !login.secret.refreshToken);
    if (final)
      return failure(`${outcome.text}\nIf the login has stopped working, /connect ${connection.id} renews it.`);

    if (login.secret.refreshToken && !renewed) {
      login = await refreshLogin(parts, connection, login);
    } else {
      if (await worksElsewhere(clients.of(connection, login), connection, renewed)) return failure(outcome.text);
      await loseLogin(parts, login);
      return withoutLogin(parts, runCalls, login, "lost");
    }
  }
  return withoutLogin(parts, runCalls, login, login ? "lost" : "missing");
}

/** Some operations answer 401 to every token. A login is not given up for that. */
async function worksElsewhere(
  client: ConnectionClient,
  { definition, listing }: Connection,
  renewed: boolean,
): Promise<boolean> {
  if (definition.openapi) return ((await askWhoAmI(client, listing))?.kind ?? (renewed && "accepted")) === "accepted";
  // A server that lists its tools to anyone says nothing of a token by listing them.
  if (!listing.behindLogin) return false;
  return client.discover().then(
    () => true,
    (error: unknown) => !(error instanceof DeniedListing),
  );
}

async function lackingScope(
  parts: AuthParts,
  runCalls: RunCalls,
  login: WorkingLogin,
  denied: Denied,
): Promise<Outcome | Write> {
  const { provider } = login.secret;
  const canAsk = provider && !isUnattended(runCalls.context.snapshot.chain);
  if (!canAsk || !(await loadOAuth()).asksForMore(provider, denied.challenge))
    return failure(`The login lacks a permission that this call needs. ${denied.text}`);
  return withoutLogin(parts, runCalls, login, "scope", denied.challenge);
}

/** For calls that the gate found to lack their login. It sends none of them. */
export async function signInFirst(parts: AuthParts, runCalls: RunCalls): Promise<Outcome | Write> {
  const key = keyOf(runCalls);
  const refusal = await admitJob(parts, key, runCalls.context);
  if (refusal) return refusal;
  const login = await readLogin(parts, runCalls.connection, key);
  // One that has arrived meanwhile releases the calls at once.
  const lost = isWorking(login) ? undefined : login;
  return withoutLogin(parts, runCalls, lost, lost ? "lost" : "missing");
}

async function withoutLogin(
  parts: AuthParts,
  runCalls: RunCalls,
  login: StoredLogin | undefined,
  why: Need["why"],
  challenge?: string,
): Promise<Outcome | Write> {
  const { connection, calls, context } = runCalls;
  const key = keyOf(runCalls);
  if (isUnattended(context.snapshot.chain)) return (tx) => giveUp(tx, key, context);
  const personId = idIn(context.run.root, "person");
  const signsIn = key.holder !== SHARED || context.snapshot.person?.role === "owner";
  const way =
    personId && signsIn
      ? await begin(parts, connection.id, personId, challenge)
      : { connection: connection.id, token: "<token>" };
  const waiting = calls.map(({ id, name, args }) => ({ id, tool: name, args: printJson(args) }));
  return (tx) => awaitSignIn(tx, context, { key, way, why, loginId: login?.id, calls: waiting });
}

/** Nobody is there to sign in. */
async function giveUp(tx: Tx, key: LoginKey, { claims: { job } }: CallContext): Promise<Outcome> {
  const text = `The call was not sent: there is no working login for ${key.connectionId}.`;
  if (!job) return failure(text);
  await lockLogin(tx, key);
  await pauseJobsNeeding(tx, key.connectionId, key.holder === SHARED ? undefined : [key.holder], job.id);
  // In case one has arrived meanwhile.
  await queueTasks(tx, { kind: "release", ...key });
  return failure(`${text} Deputy has paused this job and told its creator, so do not report that.`);
}
