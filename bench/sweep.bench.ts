// Each feature through each channel that has it: small on a new install, and large on a full one.
import { expect, test } from "vitest";
import { startSearch } from "../test/support/search.ts";
import { approving } from "./harness/approving.ts";
import { type Case, NOWHERE, printChannels, type Row, startChannels, turnOf } from "./harness/channels.ts";
import { connectingCase, signInCases } from "./harness/connecting.ts";
import type { Steps } from "./harness/dialogue.ts";
import { documentCases } from "./harness/documents.ts";
import { forgettingCase } from "./harness/forgetting.ts";
import type { Install } from "./harness/install.ts";
import { exchange, newSessions, range, timed, warmUp } from "./harness/measure.ts";
import { proposingCase } from "./harness/proposing.ts";
import { addHistory, addMembers, copyRow, prose, skillOf, word } from "./harness/seed.ts";
import { calling, callingAll, scripting } from "./harness/steps.ts";
import { figure } from "./harness/table.ts";
import { connectGit } from "./harness/tools.ts";

const GOES = 3;

const SMALL = {
  people: 20,
  calls: 2,
  stored: 1,
  rows: 100,
  skillFiles: 1,
  thousands: 1,
  remarks: 2,
  eventChars: 1000,
  pages: 2,
  phonePhoto: false,
  tools: 5,
  erasures: GOES,
};
type Size = typeof SMALL;
const LARGE: Size = {
  people: 1000,
  calls: 40,
  stored: 300,
  rows: 20_000,
  skillFiles: 400,
  thousands: 50,
  remarks: 300,
  eventChars: 200_000,
  pages: 150,
  phonePhoto: true,
  tools: 1000,
  // Putting the history back takes ten times as long as erasing it.
  erasures: 1,
};

/** Arguments that no earlier call had, since identical calls are joined. */
const fresh = ({ dialogue }: Install, count: number) => range(count).map(() => ({ text: `${dialogue.compose().id}` }));

const tapping =
  (name: string, argsOf: (install: Install) => object[], expected: RegExp): Case =>
  (install, user) =>
    approving(install, user, { name, each: argsOf(install), expected });

const inOneReply =
  (name: string, count: number, expected: string | RegExp): Case =>
  (install, user) =>
    turnOf(callingAll(name, fresh(install, count), expected))(install, user);

const asPerson =
  (one: Case): Case =>
  async (install, user) =>
    user.told ? one(install, user) : NOWHERE;

function tables({ rows }: Size): Row[] {
  const total = (path: string) =>
    scripting(
      `return (await files.rows("${path}")).reduce((sum, row) => sum + row.units, 0)`,
      `${(rows * (rows + 1)) / 2}`,
    );
  const write = `await files.write("stock.xlsx", Array.from({ length: ${rows} }, (_, n) =>
    ({ item: "Item " + n, store: "Store " + (n % 70), counted: "2026-03-1" + (n % 10), units: n + 1, price: n / 8 }))); return 1`;
  const lines = range(rows).map((n) => `Item ${n};"Zürich; Nord ${n % 70}";1${n % 10}.03.2026;${n};${n % 900},50`);
  const data = Buffer.from(["item;store;counted;units;price", ...lines].join("\r\n"));
  const uploaded: Case = async (install, { upload }) => {
    const name = `stock-${install.dialogue.compose().id}.csv`;
    return upload ? (await exchange(install, upload({ name, data }), total(name))).replyMs : NOWHERE;
  };
  return [
    [`A script totals an uploaded CSV file of ${figure(rows)} rows`, GOES, uploaded],
    [`A script writes a workbook of ${figure(rows)} rows`, GOES, turnOf(scripting(write, "1"))],
    [`A script totals a workbook of ${figure(rows)} rows`, GOES, turnOf(total("stock.xlsx"))],
  ];
}

const groupTurn =
  (remarks: number): Case =>
  async (install, { group }) => {
    if (!group) return NOWHERE;
    const { say } = await group(range(remarks).map((n) => `${prose(200, n)} remark-${n}.`));
    const steps: Steps = ({ request, answer }) => (expect(request.text).toContain(`remark-${remarks}.`), answer);
    return (await exchange(install, say, steps)).replyMs;
  };

const groupJobs =
  (count: number): Case =>
  async ({ api, dialogue }, { group }) => {
    if (!group) return NOWHERE;
    const { address: deliverTo } = await group([]);
    const runs: (() => Promise<unknown>)[] = [];
    for (const { id, text: prompt } of range(count).map(() => dialogue.compose())) {
      const job = await api("POST", "/api/jobs", { agent: "griffin", prompt, every: "1d", deliverTo });
      runs.push(() => Promise.all([dialogue.when(`answer-${id}`), api("POST", `/api/jobs/${job.id}/run`)]));
    }
    return timed(() => Promise.all(runs.map((run) => run())));
  };

const webhookEvent = (chars: number): Case =>
  asPerson(async ({ api, dialogue }) => {
    const { id, text: prompt } = dialogue.compose();
    const { webhook } = await api("POST", "/api/jobs", { agent: "griffin", prompt, webhook: { scheme: "bearer" } });
    const body = JSON.stringify({ commits: range(chars / 200).map((n) => ({ message: prose(185, n) })) });
    const init = { method: "POST", headers: { authorization: `Bearer ${webhook.secret}` }, body };
    return timed(() => Promise.all([dialogue.when(`answer-${id}`), fetch(webhook.url, init)]));
  });

function casesOf(size: Size, commonest: string): Row[] {
  const { calls, stored, skillFiles, thousands, remarks, eventChars } = size;
  const messages = (install: Install) => fresh(install, calls).map((args, n) => ({ ...args, to: `m${(n % 20) + 1}` }));
  const searches = range(calls).map((n) => ({ query: `release ${n}` }));
  const skill = calling("skill_read", { name: "skill-1", path: "references/1.md" }, /^Reference 1/);
  const recall = calling("history_search", { query: commonest }, /^\[\[/);
  return [
    [`Approve all, ${calls} calls`, GOES, tapping("git_merge", (install) => fresh(install, calls), /Merged/g)],
    [`Confirm ${calls} messages`, GOES, tapping("message_send", messages, /on its way/g)],
    [`${calls} pre-approved calls, with ${stored} given`, GOES, inOneReply("git_tag", calls, "Tagged.")],
    [`${calls} reads with one's own login`, GOES, asPerson(inOneReply("own_show", calls, "A commit."))],
    ...tables(size),
    [`${calls} web searches`, GOES, turnOf(callingAll("web_search", searches, /example\.com/))],
    [`A skill's file, 1 of ${skillFiles}, in skill 1 of ${stored}`, GOES, turnOf(skill)],
    [`The commonest word in a history of ${figure(thousands * 1000)} messages`, GOES, turnOf(recall)],
    [`A group's turn after ${remarks} remarks (CPU: those too)`, GOES, groupTurn(remarks)],
    [`${calls} jobs post in a group`, GOES, groupJobs(calls)],
    [`A webhook's event of ${eventChars / 1000} kB, to the job's answer`, GOES, webhookEvent(eventChars)],
  ];
}

/** Each go begins a conversation. In a shared one, earlier results would pass its checks and fill the model's window. */
const afresh = ([name, goes, one, options]: Row): Row => [
  name,
  goes,
  one,
  { undo: (install) => Promise.all([options?.undo?.(install), newSessions(install)]) },
];

async function sweep(size: Size): Promise<string[][]> {
  const search = await startSearch(
    range(20).map((n) => ({ url: `https://example.com/${n}`, title: "A page", text: prose(400, n) })),
  );
  const { install, timeOnEach } = await startChannels({ SEARXNG_URL: search.url });
  const { api, sql } = install;
  await addMembers(install, size.people);
  await connectGit(install, {
    merge: () => "Merged.",
    tag: { run: () => "Tagged.", schema: { properties: { text: { type: "string" } } } },
  });
  const personal = { id: "own", login: "personal", tokenHeader: "Authorization: Bearer {token}" };
  await connectGit(install, { show: { run: () => "A commit.", readOnly: true } }, personal);
  // Griffin keeps to these connections, so that its owner has something to propose.
  const { tools } = await api("GET", "/api/agents/griffin");
  await api("PATCH", "/api/agents/griffin", { allTools: false, tools: [...tools, "git_*", "own_*"] });
  await warmUp(install);

  // All but the two oldest have conditions that no call meets.
  for (const id of ["person:boss", "peer:bench"]) {
    await api("POST", "/api/preapprovals", { for: id, tools: ["git_tag"], when: 'args.text != "none"' });
  }
  if (size.stored > 1) {
    const when = `'args.text == "v' || n || '"'`;
    await copyRow(install, "preapprovals", "subject = 'person:boss'", [2, size.stored], { id: "'pre-' || n", when });
  }
  for (const n of range(size.stored)) await api("POST", "/api/skills", skillOf(n, n === 1 ? size.skillFiles : 1));
  await addHistory(
    install,
    range(size.thousands).flatMap(() => ["person:boss", "peer:bench"]),
  );
  const [{ commonest }] = await sql(`SELECT ${word("1")} AS commonest`);

  const cases = [
    ...(await signInCases(install, GOES, size.people)),
    ...casesOf(size, String(commonest)),
    ...(await documentCases(GOES, size.pages, size.phonePhoto)),
    await connectingCase(GOES, size.tools),
    await proposingCase(install, GOES, size.tools),
    await forgettingCase(install, size.erasures, size.thousands * 1000),
  ];
  return timeOnEach(cases.map(afresh));
}

test("sweep", async () => {
  const [small, large] = [await sweep(SMALL), await sweep(LARGE)];
  printChannels(
    "Each feature, small and large",
    small.flatMap((row, index) => [row, large[index] ?? []]),
  );
});
