// The heavy things that one person can have Deputy do.
import { randomBytes, randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { createCanvas } from "@napi-rs/canvas";
import { MIB } from "../../src/input/bytes.ts";
import { spend } from "../../test/support/console.ts";
import { afterTest } from "../../test/support/database.ts";
import { startRest } from "../../test/support/rest.ts";
import { serve } from "../../test/support/serve.ts";
import { until } from "../../test/support/until.ts";
import type { Steps } from "./dialogue.ts";
import type { Install } from "./install.ts";
import { exchange, onTelegram, range, type Say } from "./measure.ts";
import { connectGit } from "./tools.ts";

/** Prepares the work of these members. What it returns does that of one, and says whether it came out right. */
export type Heavy = (install: Install, users: number[]) => Promise<(user: number) => Promise<boolean>>;

export const MAX_CASE_MS = 300_000;
/** More than fit in the 20 MiB that Telegram passes on. */
const ALL_ROWS = 700_000;
const ISSUES_IN_A_MIB = 6500;
const SPOKEN = "spoken words";

/** A CSV file of as many whole rows as fit. */
export function sales(mib: number, rows = ALL_ROWS): Buffer {
  const lines = range(rows).map((n) => `${n},Shop ${n % 500},2026-0${(n % 9) + 1}-1${n % 10},${(n * 7919) % 1e5}.5\n`);
  const whole = Buffer.from(`id,shop,day,amount\n${lines.join("")}`);
  return whole.subarray(0, whole.lastIndexOf("\n", mib * MIB - 1) + 1);
}

function issues(mib: number): string {
  const alike = { state: "open", labels: ["bug", "p2"], updated: "2026-03-01T10:00:00Z" };
  const issue = (id: number) => ({ id, title: `Issue ${id} of the café’s till`, user: { id, login: "ann" }, ...alike });
  return JSON.stringify(range(mib * ISSUES_IN_A_MIB).map(issue));
}

async function serving(data: Buffer | string, type: string, afterMs = 0): Promise<string> {
  const served = await serve(async (_, response) => {
    await sleep(afterMs);
    response.writeHead(200, { "content-type": type }).end(data);
  });
  afterTest(served.close);
  return served.url;
}

/** Its one tool is `<id>_list`. */
async function connectRest({ api }: Install, id: string, mib: number): Promise<void> {
  const data = Buffer.from(issues(mib));
  const parameters = [{ name: "page", in: "query", schema: { type: "integer" } }];
  const rest = await startRest({ "/a": { get: { operationId: "list", parameters } } }, (_, answer) => answer.end(data));
  afterTest(rest.close);
  await api("POST", "/api/connections", { id, openapi: rest.documentUrl, baseUrl: rest.url });
}

/** The model makes a call for each of the arguments, and must then see `expected`. */
function calling(install: Install, name: string, each: object[], expected: string) {
  return async (user: number, say: Say = onTelegram(install, user)): Promise<boolean> => {
    let seen = "";
    const steps: Steps = ({ number, request, answer }) => {
      seen = request.last.text;
      return number === 0 && each.length > 0 ? { calls: each.map((args) => ({ name, args })) } : answer;
    };
    await exchange(install, say, steps);
    if (!seen.includes(expected)) console.log(`Member ${user} got: ${seen.slice(0, 300)}`);
    return seen.includes(expected);
  };
}

/** The chat routes of each member's console. */
async function signIn(install: Install, users: number[]) {
  const cookies = new Map<number, string>();
  for (const user of users) {
    install.telegram.says(user, "/console");
    const { text } = await install.telegram.sees(user, "signs you in");
    const response = await spend({ url: install.url() }, /http\S+/.exec(text)?.[0] ?? "");
    cookies.set(user, response.headers.get("set-cookie")?.split(";")[0] ?? "");
  }
  return (user: number, path: string, init?: RequestInit) => {
    const headers = { cookie: cookies.get(user) ?? "", "x-deputy-console": "1" };
    return fetch(`${install.url()}/api/chat/console/${path}`, { ...init, headers });
  };
}

const pages = (count: number) => range(count).map((page) => ({ page }));

/** Returns once they have been started. Each follows these steps. */
export function spawnFive(install: Install, user: number, steps: Steps) {
  const spawn = () => ({ name: "spawn", args: { request: install.dialogue.compose(steps).text } });
  const spawning: Steps = ({ number, answer }) => (number === 0 ? { calls: range(5).map(spawn) } : answer);
  return exchange(install, onTelegram(install, user), spawning);
}

/** The settings for a transcriber that takes a second. */
export const transcriber = async () => ({
  OPENAI_API_KEY: "key",
  OPENAI_BASE_URL: `${await serving(JSON.stringify({ text: SPOKEN }), "application/json", 1000)}/v1`,
  DEPUTY_MODEL: "claude/claude-sonnet-4-5",
});

/** Sends a CSV file, and has a script count its rows. */
export const countRows =
  (by: "text" | "rows", mib: number, most?: number): Heavy =>
  async (install) => {
    const document = { name: "sales.csv", data: sales(mib, most) };
    const rows = document.data.toString().split("\n").length - 2;
    const list =
      by === "rows" ? `await files.rows("sales.csv")` : `(await files.text("sales.csv")).split("\\n").slice(2)`;
    const counts = calling(install, "run_script", [{ code: `return (${list}).length + " rows"` }], `${rows} rows`);
    return (user) => counts(user, (caption) => install.telegram.sends(user, { document }, { caption }));
  };

export const scriptPages: Heavy = async (install) => {
  await connectRest(install, "small", 1);
  const code =
    "let n = 0; for (let page = 0; page < 20; page++) n += (await tools.small_list({page})).length; return n";
  return calling(install, "run_script", [{ code }], String(20 * ISSUES_IN_A_MIB));
};

/** Each holds nearly all that a script may, while it waits for three slow pages. */
export const scriptKeeping: Heavy = async (install) => {
  const url = await serving("A page.", "text/plain", 1000);
  const code = `const kept = Array.from({ length: 23 }, () => new Uint8Array(1e7).fill(1));
    for (const page of [1, 2, 3]) await tools.web_fetch({ url: "${url}/" + page });
    return kept.length + " kept"`;
  return calling(install, "run_script", [{ code }], "23 kept");
};

/** It comes out right if it is stopped at its limit. */
export const scriptFlood: Heavy = async (install) => {
  await connectRest(install, "flood", 1);
  const code = "await Promise.all(Array.from({ length: 300 }, (_, page) => tools.flood_list({ page })))";
  return calling(install, "run_script", [{ code }], "characters of results");
};

export const restAnswers: Heavy = async (install) => {
  await connectRest(install, "large", 5);
  return calling(install, "large_list", pages(3), "only part of");
};

/** Five subagents each make as many reads side by side as they may, of nearly the most that an answer may hold. */
export const restFlood: Heavy = async (install) => {
  await connectRest(install, "largest", 9);
  return async (user) => {
    const seen: string[] = [];
    await spawnFive(install, user, ({ number, request, answer }) => {
      if (number === 0) return { calls: pages(10).map((args) => ({ name: "largest_list", args })) };
      // So much text also brings a request to compact it.
      if (request.last.role === "tool") seen.push(request.last.text);
      return answer;
    });
    await until(() => seen.length === 5, MAX_CASE_MS);
    return seen.every((text) => text.includes("only part of"));
  };
};

export const mcpAnswers: Heavy = async (install) => {
  const text = issues(5);
  await connectGit(install, { list: { readOnly: true, run: () => text } });
  return calling(install, "git_list", pages(3), "only part of");
};

export const fetchPages: Heavy = async (install) => {
  const url = await serving(sales(15), "text/plain");
  const urls = range(3).map((number) => ({ url: `${url}/${number}.txt` }));
  return calling(install, "web_fetch", urls, "id,shop");
};

export const showDownloads =
  (count: number): Heavy =>
  async (install) => {
    const url = await serving(randomBytes(15 * MIB), "application/pdf");
    return calling(
      install,
      "show_media",
      range(count).map((number) => ({ url: `${url}/${number}/a.pdf` })),
      "Sent a.pdf",
    );
  };

export const sendVoice: Heavy = async (install) => {
  const voice = { name: "a.ogg", data: randomBytes(15 * MIB) };
  const speaks = calling(install, "", [], SPOKEN);
  return (user) => speaks(user, (caption) => install.telegram.sends(user, { voice }, { caption }));
};

export const sendAlbum: Heavy = async (install) => {
  const jpeg = await createCanvas(1280, 960).encode("jpeg");
  const photo = () => ({ name: "a.jpg", data: Buffer.concat([jpeg, randomBytes(300_000 - jpeg.length)]) });
  const shows = calling(install, "", [], ".jpg");
  return (user) =>
    shows(user, (caption) => {
      for (const _ of range(9)) install.telegram.sends(user, { photo: photo() });
      install.telegram.sends(user, { photo: photo() }, { caption });
    });
};

/** Every other member's body comes with no Content-Length. */
export const consoleUpload: Heavy = async (install, users) => {
  const chat = await signIn(install, users);
  const file = Buffer.from(JSON.stringify({ name: "sales.csv", base64: sales(10).toString("base64") }));
  return async (user) => {
    const { id, text } = install.dialogue.compose();
    const asked = install.dialogue.when(`request-${id}`);
    const body = new Blob([`{"key":"${randomUUID()}","text":"${text}","file":`, file, "}"]);
    const { ok } = await chat(user, "messages", {
      method: "POST",
      body: user % 2 ? body : body.stream(),
      duplex: "half",
    });
    if (ok) await asked;
    return ok;
  };
};

export const consoleDownload: Heavy = async (install, users) => {
  const chat = await signIn(install, users);
  await install.sql(`INSERT INTO outbox (id, channel, chat, "personId", message, status, data)
    SELECT 9000 + n, 'console', 'm' || n, 'm' || n, '{"kind":"file","name":"a.pdf","mediaType":"application/pdf"}', 'sent',
      (SELECT string_agg(sha512(i::text::bytea), '') FROM generate_series(1, ${(20 * MIB) / 64}) i)
    FROM unnest(ARRAY[${users.join()}]) n`);
  return async (user) => (await (await chat(user, `files/${9000 + user}`)).arrayBuffer()).byteLength === 20 * MIB;
};
