// `npm run demo`: a member asks for something irreversible, and an owner approves it after Deputy has restarted.
// The database, queue, worker and gate are the real ones. The model and the code host are in scripted.mjs.
import { randomUUID } from "node:crypto";
import { chmodSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import {
  createIntake,
  createLog,
  follow,
  loadConfig,
  openChat,
  paint,
  Screen,
  say,
  startDeputy,
  tap,
} from "../dist/cli/demo.js";
import { startScripted } from "./scripted.mjs";

const narrate = (text) => console.log(`\n${paint("bold", text)}`);
narrate("The model in this demo is SCRIPTED, and the code host is pretend. Everything between them is Deputy.");

const folder = mkdtempSync(join(tmpdir(), "deputy-demo-"));
chmodSync(folder, 0o711); // Under root, Postgres runs as another user.
process.on("exit", () => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
process.on("SIGINT", () => process.exit(130));

const scripted = await startScripted();
const env = { DEPUTY_PORT: "0", DEPUTY_MODEL: "openai/scripted", OPENAI_BASE_URL: `${scripted.url}/v1` };
const config = loadConfig({ ...env, DEPUTY_HOME: join(folder, "home") }, folder);
const start = () => startDeputy(config, createLog("silent"));
let deputy = await start();

async function post(path, body) {
  const headers = { authorization: `Bearer ${config.DEPUTY_API_TOKEN}` };
  const response = await fetch(deputy.url + path, { method: "POST", headers, body: JSON.stringify(body) });
  if (!response.ok) throw new Error(await response.text());
}

/** Someone with a chat of their own, on the channel that `deputy chat` uses. */
async function person(name, role) {
  await post("/api/people", { id: name.toLowerCase(), name, role });
  const chat = await openChat(deputy.services.store.db, "terminal", name.toLowerCase());
  const screen = new Screen("  ");
  let cursor = "0";
  let buttons = [];

  async function reads() {
    for await (const event of follow(deputy.services, chat, cursor, new AbortController().signal)) {
      if (event.type === "state" && !event.busy) break;
      if (event.type !== "message") continue;
      const { id, content } = event.message;
      cursor = event.cursor;
      buttons = content.card?.buttons?.flat().map((button) => ({ ...button, messageId: id })) ?? buttons;
      if (content.kind !== "said") process.stdout.write(screen.draw(event.message, event.redrawn));
    }
  }
  async function says(text) {
    console.log(paint("cyan", `${name}> `) + text);
    await say(deputy.services.store, createIntake(deputy.services), chat, { key: randomUUID(), text });
    await reads();
  }
  async function taps(label) {
    const button = buttons.find((each) => each.label.includes(label));
    const { toast } = await tap(createIntake(deputy.services), chat, { ...button, key: randomUUID() });
    console.log(`${paint("cyan", `${name} taps ${label}.`)} ${toast ?? ""}`);
  }
  return { says, reads, taps };
}

try {
  const olga = await person("Olga", "owner");
  const max = await person("Max", "member");
  // As on a messenger, they count as reachable whether or not they are looking.
  await deputy.services.store.db.identity.updateMany({ data: { watchedUntil: null } });
  await post("/api/connections", {
    id: "git",
    openapi: scripted.openapi,
    baseUrl: scripted.url,
    effects: { git_list: "read" },
  });
  await post("/api/agents", {
    id: "release",
    label: "Release manager",
    tools: ["git_*"],
    callers: { team: { tools: ["git_list", "git_merge"] } },
  });

  narrate("1. Olga's release agent can list, merge and delete. She shares the first two with her team.");
  await max.says("/agent release");
  await max.says("What is open?");

  narrate(`2. For Max, the model is offered only ${scripted.seen.offered.join(" and ")}. It names another anyway.`);
  await max.says("Delete the repository.");

  narrate("3. A merge cannot be undone, so it is held.");
  await max.says("Merge 42.");

  narrate("4. Olga gets the card, drawn from the stored call.");
  await olga.reads();

  narrate("5. Deputy and its database stop, and start again.");
  await deputy.stop();
  deputy = await start();

  narrate("6. Olga approves, and taps twice.");
  await olga.taps("Approve");
  await olga.taps("Approve");

  narrate("7. Max hears.");
  await max.reads();

  narrate(`The code host saw ${scripted.seen.merges} merge and ${scripted.seen.deletions} deletions.`);
} finally {
  await deputy.stop();
}
// BullMQ leaves a timer behind, which would keep the process for five seconds more.
process.stdout.write("", () => process.exit());
