// Each feature through each channel that has it: once small on a new install, and once large on a full one.
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { startSearch } from "../test/support/search.ts";
import { type Case, printChannels, type Row, startChannels, turnOf } from "./harness/channels.ts";
import type { Steps } from "./harness/dialogue.ts";
import type { Install } from "./harness/install.ts";
import { exchange, range, timed, warmUp } from "./harness/measure.ts";
import { addHistory, addMembers, copyRow, prose, skillOf, word } from "./harness/seed.ts";
import { calling, callingAll, scripting } from "./harness/steps.ts";
import { figure } from "./harness/table.ts";
import { connectGit } from "./harness/tools.ts";

const SMALL = {
  goes: 3,
  people: 20,
  calls: 2,
  stored: 1,
  rows: 100,
  skillFiles: 1,
  thousands: 1,
  remarks: 2,
  eventChars: 1000,
};
type Size = typeof SMALL;
const LARGE: Size = {
  goes: 1,
  people: 1000,
  calls: 40,
  stored: 300,
  rows: 20_000,
  skillFiles: 400,
  thousands: 50,
  remarks: 300,
  eventChars: 200_000,
};

const NOWHERE = Number.NaN;

/** Arguments that no earlier call had, since identical calls are joined. */
const fresh = ({ dialogue }: Install, count: number) => range(count).map(() => ({ text: `${dialogue.compose().id}` }));

/** The time that the person waits: for the card, and then from their tap to the answer. */
const tapping =
  (name: string, argsOf: (install: Install) => object[], expected: RegExp): Case =>
  async (install, user) => {
    if (!user.card) return NOWHERE;
    const each = argsOf(install);
    const steps: Steps = ({ number, request, answer }) => {
      if (number === 0) return { calls: each.map((args) => ({ name, args })) };
      expect(request.text.match(expected)?.length).toBeGreaterThanOrEqual(each.length);
      return answer;
    };
    const turn = turnOf(steps)(install, user);
    const agree = await user.card();
    // Nobody taps before the run has parked.
    const pausedMs = await timed(() => sleep(30));
    const [turnMs] = await Promise.all([turn, agree()]);
    return turnMs - pausedMs;
  };

const inOneReply =
  (name: string, count: number, expected: string | RegExp): Case =>
  (install, user) =>
    turnOf(callingAll(name, fresh(install, count), expected))(install, user);

const signIn: Case = async (_, { say, told }) =>
  told ? timed(() => Promise.all([told("Connected to own"), say("/connect own a-token-of-my-own")])) : NOWHERE;

const asPerson =
  (one: Case): Case =>
  async (install, user) =>
    user.told ? one(install, user) : NOWHERE;

function tables({ goes, rows }: Size): Row[] {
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
    [`A script totals an uploaded CSV file of ${figure(rows)} rows`, goes, uploaded],
    [`A script writes a workbook of ${figure(rows)} rows`, goes, turnOf(scripting(write, "1"))],
    [`A script totals a workbook of ${figure(rows)} rows`, goes, turnOf(total("stock.xlsx"))],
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
  const { goes, people, calls, stored, skillFiles, thousands, remarks, eventChars } = size;
  const messages = (install: Install) => fresh(install, calls).map((args, n) => ({ ...args, to: `m${(n % 20) + 1}` }));
  const searches = range(calls).map((n) => ({ query: `release ${n}` }));
  const skill = calling("skill_read", { name: "skill-1", path: "references/1.md" }, /^Reference 1/);
  const recall = calling("history_search", { query: commonest }, /^\[\[/);
  return [
    [`Approve all, ${calls} calls`, goes, tapping("git_merge", (install) => fresh(install, calls), /Merged/g)],
    [`Confirm ${calls} messages`, goes, tapping("message_send", messages, /on its way/g)],
    [`${calls} pre-approved calls, with ${stored} given`, goes, inOneReply("git_tag", calls, "Tagged.")],
    [`Signing in with a token, among ${figure(people)} people`, 1, signIn],
    [`${calls} reads with one's own login`, goes, asPerson(inOneReply("own_show", calls, "A commit."))],
    ...tables(size),
    [`${calls} web searches`, goes, turnOf(callingAll("web_search", searches, /example\.com/))],
    [`A skill's file, 1 of ${skillFiles}, in skill 1 of ${stored}`, 3, turnOf(skill)],
    [`The commonest word in a history of ${figure(thousands * 1000)} messages`, 3, turnOf(recall)],
    [`A group's turn after ${remarks} remarks (CPU: those too)`, goes, groupTurn(remarks)],
    [`${calls} jobs post in a group`, goes, groupJobs(calls)],
    [`A webhook's event of ${eventChars / 1000} kB, to the job's answer`, goes, webhookEvent(eventChars)],
  ];
}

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

  return timeOnEach(casesOf(size, String(commonest)));
}

test("sweep", async () => {
  const [small, large] = [await sweep(SMALL), await sweep(LARGE)];
  printChannels(
    "Each feature, small and large",
    small.flatMap((row, index) => [row, large[index] ?? []]),
  );
});
