// Deputy's Postgres, queue and SDKs, and the five commits of its turn, each of one short row. It has no people, rules,
// prompt, transcript, budget, audit or previews.
import { homedir } from "node:os";
import { Api } from "grammy";
import pg from "pg";
import { createLog } from "../../build/config/log.js";
import { startEmbedded } from "../../build/db/embedded.js";
import { createClaudeProvider } from "../../build/models/claude/provider.js";
import { createTransport } from "../../build/models/transport.js";
import { openWakeups } from "../../build/queue/wakeups.js";

const { TELEGRAM_BOT_TOKEN, TELEGRAM_API_ROOT, ANTHROPIC_API_KEY, ANTHROPIC_BASE_URL } = process.env;
const log = createLog("error");
const telegram = new Api(TELEGRAM_BOT_TOKEN, { apiRoot: TELEGRAM_API_ROOT });
const claude = createClaudeProvider({ key: ANTHROPIC_API_KEY, url: ANTHROPIC_BASE_URL }, createTransport(60_000));
const { url } = await startEmbedded(homedir(), log);
const pool = new pg.Pool({ connectionString: url, max: 4 });
await pool.query(
  "CREATE TABLE IF NOT EXISTS turns (id text PRIMARY KEY, chat text, text text, reply text, stage text)",
);
const wakeups = await openWakeups({ databaseUrl: url }, log);

async function receive({ update_id, message }) {
  const text = "INSERT INTO turns VALUES ($1, $2, $3, NULL, 'received') ON CONFLICT DO NOTHING";
  const { rowCount } = await pool.query({ name: "receive", text, values: [update_id, message.chat.id, message.text] });
  if (rowCount) wakeups.wake(String(update_id));
}

async function advance(id, stage, reply) {
  const text = "UPDATE turns SET stage = $2, reply = coalesce($3, reply) WHERE id = $1 RETURNING chat, text";
  return (await pool.query({ name: "advance", text, values: [id, stage, reply] })).rows[0];
}

wakeups.work(200, async (id) => {
  const { chat, text } = await advance(id, "claimed");
  await advance(id, "reserved");
  const turns = [{ role: "user", results: [], parts: [{ type: "text", text }] }];
  const request = { model: "claude-sonnet-4-6", system: "", tools: [], omit: [], turns };
  const reply = await claude(request, new AbortController().signal, () => {});
  await advance(id, "answered", reply.text);
  await telegram.sendMessage(Number(chat), reply.text);
  await advance(id, "sent");
});
for (const { id } of (await pool.query("SELECT id FROM turns WHERE stage <> 'sent'")).rows) wakeups.wake(id);

for (let offset; ; ) {
  const updates = await telegram.getUpdates({ offset, timeout: 4 });
  await Promise.all(updates.map(receive));
  if (updates.length > 0) offset = updates.at(-1).update_id + 1;
}
