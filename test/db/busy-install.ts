// An install with something in every table, all of it put there through the product.
import { backUp } from "../../src/db/backup.ts";
import { startTracker } from "../logins/tracker.ts";
import { SLACK_ANN, startBoth } from "../support/both.ts";
import { signInAs } from "../support/console.ts";
import { GROUP, say, shareNote } from "../support/conversation.ts";
import { ANN, BOB, BOSS, latch, obedient, order, type Stage } from "../support/deputy.ts";
import { startProvider } from "../support/oauth.ts";
import type { BotMessage } from "../support/telegram.ts";

const STRANGER = 50;

/** What the world outside the database holds at the time of the backup. */
export interface Outside {
  at: string;
  rows: number;
  cards: BotMessage[];
  cookie: string;
  peerToken: string;
}

/** Backs it up while one turn is running, and a call, a question and a proposal's reason are being waited for. */
export async function backUpBusyInstall(file: string): Promise<Outside> {
  const thinking = latch();
  const { stage, slack, telegram } = await startBoth({
    script(request) {
      if (request.last.text.endsWith("think")) return { thinking: "THOUGHT-MARK", text: "I have thought." };
      if (!request.last.text.endsWith("slowly")) return obedient(request);
      thinking.open();
      return { hang: true };
    },
  });
  await setUpCompany(stage);
  const peerToken = (await post(stage, "/api/peers", { user: "ci" })).token;
  await askAsPeer(stage, peerToken, "send", { message: "PEER-MARK" });
  const { cookie } = await signInAs(stage, "ann");

  await slack.says(SLACK_ANN, "hello", { chat: "C0GENERAL", mention: true }).done;
  await say(stage, ANN, "lunch?", { chat: GROUP });
  await say(stage, STRANGER, "let me in");
  await say(stage, ANN, "/remember LESSON-MARK");
  await say(stage, ANN, "think");
  await say(stage, ANN, order("files_write", { path: "plan.txt", content: "FILE-MARK سلام 😀" }));
  await say(stage, ANN, order("ask_owner", { question: "Which colour?", options: ["Green", "Red"] }));

  await stage.talkTo(ANN, "finance");
  await say(stage, ANN, order("ledger_pay"));
  await telegram.taps(ANN, await telegram.sees(ANN, "Refused"), "Propose a change");
  await say(stage, ANN, "I do the invoices.");
  await telegram.taps(BOSS, await telegram.sees(BOSS, "I do the invoices."), "Approve");
  await say(stage, ANN, order("ledger_pay"));
  await telegram.sees(BOSS, "Approval needed");

  // The long reason waits until the other call is decided.
  await say(stage, BOB, ["Hi", "Bye"].map((text) => order("message_send", { to: "ann", text })).join("\n"));
  await telegram.taps(BOB, await telegram.sees(BOB, "2 calls"), "One by one");
  await telegram.taps(BOB, await telegram.sees(BOB, "1 of 2"), "Deny with a reason");
  await say(stage, BOB, "Not yet. ".repeat(100));

  const code = `await tools.files_list(); await tools.ask_owner({ question: "Go on?", options: ["Yes"] })`;
  await say(stage, BOB, order("run_script", { code }));

  await stage.talkTo(BOB, "finance");
  await say(stage, BOB, order("ledger_pay"));
  await telegram.taps(BOB, await telegram.sees(BOB, "Refused"), "Propose a change");
  const alerts = [{ status: "firing", labels: { alertname: "DiskFull", severity: "critical" } }];
  await post(stage, "/api/alerts", { version: "4", alerts });
  await telegram.sees(BOSS, "DiskFull");
  await stage.settled();

  telegram.says(BOSS, "answer slowly");
  await thinking.opened;
  await stage.advance(0);
  const { rows, createdAt } = await backUp({ url: stage.env.DATABASE_URL, file });
  await stage.stop();
  const cards = telegram.in(BOSS).filter(({ buttons }) => buttons.length > 0);
  return { at: createdAt.toISOString(), rows, cards, cookie, peerToken };
}

async function setUpCompany(stage: Stage): Promise<void> {
  await stage.api("PUT", "/api/company", { name: "Acme", vision: "COMPANY-MARK" });
  await post(stage, "/api/departments", { id: "sales", name: "Sales", goals: ["DEPARTMENT-MARK"] });
  await stage.api("PATCH", "/api/people/ann", { department: "sales" });
  await post(stage, "/api/invitations", {});
  await post(stage, "/api/connections", {
    id: "ledger",
    command: "node",
    args: ["test/db/ledger.mjs"],
    env: { LEDGER_KEY: "the-ledger-key" },
  });
  const callers = { team: { tools: [] }, "peer:ci": { tools: [] } };
  await post(stage, "/api/agents", { id: "finance", label: "Finance", tools: ["ledger_*"], callers });
  const rule = { tools: ["web_fetch"], effect: "deny", reason: "POLICY-MARK" };
  await post(stage, "/api/policies", { id: "offline", scope: "company", ...rule });
  await post(stage, "/api/jobs", { id: "digest", agent: "griffin", prompt: "JOB-MARK", every: "6h" });
  const hook = { id: "triage", agent: "griffin", prompt: "Triage", webhook: { scheme: "bearer" }, paused: true };
  const { url, secret } = (await post(stage, "/api/jobs", hook)).webhook;
  await fetch(url, { method: "POST", headers: { authorization: `Bearer ${secret}` }, body: "{}" });
  await signInAndWait(stage);
  await post(stage, "/api/preapprovals", { for: "job:digest", tools: ["message_send"] });
  await (await stage.connect("gone", { read: { readOnly: true, run: () => "" } })).close();
  await stage.agent({ id: "caller", tools: ["gone_read"], callers: { griffin: { tools: "*" } } });
  await say(stage, BOSS, order("ask_agent", { agent: "caller", request: order("gone_read") }));
  await shareNote(stage, { agent: "ann-agent", title: "Refunds", body: "NOTE-MARK" });
}

/** Leaves a login, a link that is not used yet, and a revocation that the provider was down for. */
async function signInAndWait(stage: Stage): Promise<void> {
  const provider = await startProvider();
  await post(stage, "/api/connections", { id: "tracker", url: (await startTracker(provider)).url, login: "personal" });
  const { logins } = stage.services.connections;
  for (const person of ["ann", "bob"])
    await logins.finish(person, provider.authorize((await logins.begin("tracker", person)).link ?? "", `${person}.t`));
  await logins.begin("tracker", "boss");
  provider.state.down = true;
  await say(stage, BOB, "/disconnect tracker");
}

async function post(stage: Stage, path: string, json: object) {
  const { status, body } = await stage.api("POST", path, json);
  if (status >= 300) throw new Error(`${path}: ${body.error}`);
  return body;
}

export async function askAsPeer(stage: Stage, token: string, name: string, args = {}): Promise<string> {
  const response = await fetch(`${stage.url}/mcp`, {
    method: "POST",
    headers: {
      authorization: `Bearer ${token}`,
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
    },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: args } }),
  });
  return response.text();
}
