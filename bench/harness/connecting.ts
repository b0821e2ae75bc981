// Connecting a service from a chat, and signing in to one.
import { startTracker } from "../../test/logins/tracker.ts";
import { afterTest } from "../../test/support/database.ts";
import { startMcp } from "../../test/support/mcp.ts";
import { startProvider } from "../../test/support/oauth.ts";
import { approving } from "./approving.ts";
import { type Case, NOWHERE, type Row } from "./channels.ts";
import type { Install } from "./install.ts";
import { timed } from "./measure.ts";
import { copyRow } from "./seed.ts";
import { figure } from "./table.ts";
import { manyTools } from "./tools.ts";

export async function connectingCase(goes: number, tools: number): Promise<Row> {
  const { url, close } = await startMcp(manyTools(tools));
  afterTest(close);
  const connect: Case = (install, user) => {
    const id = `new${install.dialogue.compose().id}`;
    const expected = new RegExp(`Connected: \\W+id\\W+${id}\\W+tools\\W+irreversible\\W+${tools}\\b`, "g");
    return approving(install, user, {
      name: "connection_save",
      each: [{ id, url }],
      expected,
      words: `Connect ${url}`,
    });
  };
  async function undo({ api, sql }: Install): Promise<void> {
    const [{ id }] = await sql("SELECT id FROM connections WHERE id LIKE 'new%'");
    await api("DELETE", `/api/connections/${String(id)}`);
  }
  return [`connection_save of a server with ${figure(tools)} tools`, goes, connect, { undo }];
}

/** With a token to the connection `own`, and by OAuth to one that every member has signed in to. */
export async function signInCases(install: Install, goes: number, people: number): Promise<Row[]> {
  const { api, dialogue } = install;
  const provider = await startProvider();
  await api("POST", "/api/connections", { id: "tracker", url: (await startTracker(provider)).url, login: "personal" });
  const { link } = await api("POST", "/api/me/logins/tracker/begin");
  await api("POST", "/api/me/logins", { address: provider.authorize(link, "boss") });
  const theirs = { id: "'login-' || n", holder: "'person:m' || n", personId: "'m' || n" };
  await copyRow(install, "logins", "true", [1, people], theirs);
  const undo = () => api("DELETE", "/api/me/logins/tracker");
  await undo();

  const withToken: Case = async (_, { say, told }) => {
    if (!told) return NOWHERE;
    return timed(() => Promise.all([told("Connected to own"), say(`/connect own my-token-${dialogue.compose().id}`)]));
  };

  const byOAuth: Case = async (_, { say, told }) => {
    if (!told) return NOWHERE;
    const account = `account-${dialogue.compose().id}`;
    return timed(async () => {
      const [sent] = await Promise.all([told("/authorization?"), say("/connect tracker")]);
      const { search } = new URL(
        provider.authorize(/http:[^\s"]+\/authorization\?[^\s"\\]+/.exec(sent)?.[0] ?? "", account),
      );
      const lastPage = await (await fetch(`${install.url()}/oauth/callback${search}`)).text();
      const ticket = /finish=([^"]+)/.exec(lastPage)?.[1];
      await Promise.all([told(`Connected to tracker as ${account}.`), say(`/connect ${ticket}`)]);
    });
  };

  return [
    [`Signing in with a token, among ${figure(people)} people`, goes, withToken],
    [`Signing in by OAuth, link and last page included, among ${figure(people)} logins`, goes, byOAuth, { undo }],
  ];
}
