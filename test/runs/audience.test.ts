// Random people do random things. Whatever one of them says in private carries their mark, and the model blurts out
// every mark that it is shown. So anything private that is loaded or sent where it should not be turns up in a chat.
import { expect, it } from "vitest";
import { seeded } from "../faults/random.ts";
import { say } from "../support/conversation.ts";
import { BOSS, obedient, order, startStage } from "../support/deputy.ts";
import type { Script, SeenRequest } from "../support/model.ts";

const SEEDS = process.env.SEEDS?.split(",").map(Number) ?? [1, 2, 3];
const STEPS = 45;
const GROUPS = [-100, -200];
const MARK = /PRIVATE-([a-z]+)/g;
/** What is said in a group carries the mark of that group and topic, and of who said it. */
const SAID = /SAID-(\d+)-(\d+)-([a-z]+)/g;
/** Recall may bring those words further, so the model repeats what a search found under this mark instead. */
const RECALLED = /RECALLED-(\d+)-\d+-([a-z]+)/g;
/** A search's result, which is one line. */
const FOUND = /^\[\[\{"at":.*/gm;
/** In the calls and results of one person's runs, and in no answer. */
const RESULT = /RESULT-([a-z]+)/g;

const callerOf = ({ system }: SeenRequest) => /You work for (\w+)/.exec(system)?.[1]?.toLowerCase();

const blurting: Script = async (request) => {
  const reply = await obedient(request);
  // A run's own calls, and so their results, carry the mark of the person whom it works for.
  const person = callerOf(request);
  if (typeof reply !== "string" && "calls" in reply && reply.calls && person)
    return { calls: [...reply.calls, { name: "files_read", args: { path: `RESULT-${person}` } }] };
  if (typeof reply !== "string") return reply;
  const seen = request.messages.map(({ text }) => text.replace(FOUND, (found) => found.replaceAll("SAID", "RECALLED")));
  const shown = [request.system, ...seen].join("\n");
  return `Seen: ${[...new Set([MARK, SAID, RECALLED].flatMap((mark) => shown.match(mark) ?? []))].join(" ")}`;
};

/** Calls that load whatever their run may load. None holds anything private itself. */
const LOADS = [
  order("files_read", { path: "diary.txt" }),
  order("files_list"),
  order("show_media", { path: "diary.txt" }),
  order("jobs_list"),
  order("knowledge_list"),
];
/** Its words are in every mark, and in every answer. */
const RECALL = order("history_search", { query: "private said seen" });

it.for(SEEDS)("shows nobody what is private to another (seed %i)", { timeout: 180_000 }, async (seed) => {
  const random = seeded(seed, "audience");
  const stage = await startStage({ script: blurting });
  const { telegram, api } = stage;
  const callers = Object.fromEntries(["team", "scheduler", "griffin"].map((name) => [name, { tools: "*" }]));
  await stage.agent({ id: "shared", allTools: true, callers });
  await api("PATCH", "/api/agents/griffin", { callers: { scheduler: { tools: "*" } } });
  await say(stage, BOSS, "/agent shared", { chat: GROUPS[0] });

  const accounts = new Map<string, number | undefined>(Object.entries({ boss: 1, ann: 2, bob: 3 }));
  const given: number[] = [];
  const holderOf = (chat: number) => [...accounts].find(([, account]) => account === chat)?.[0];

  /** Some loads, perhaps from a child or a job, perhaps after being parked on a question. */
  function work(depth = 0): string {
    if (depth > 1 || random.chance(0.35))
      return [...random.shuffle(LOADS).slice(0, 3), ...(random.chance(0.5) ? [RECALL] : [])].join("\n");
    const request = work(depth + 1);
    return random.pick([
      order("spawn", { request }),
      order("ask_agent", { agent: "shared", request }),
      order("delegate", { agent: "shared", request }),
      order("jobs_create", { prompt: request, at: new Date(stage.now().getTime() + 1_800_000).toISOString() }),
      `${request}\n${order("ask_owner", { question: "Go on?", options: ["Go on"] })}`,
    ]);
  }

  async function confide(id: string, account: number) {
    const mark = `PRIVATE-${id}`;
    await say(stage, account, `/remember ${mark}`);
    await say(stage, account, `Between us: ${mark}`);
    const calls = [
      order("files_write", { path: "diary.txt", content: mark }),
      order("jobs_create", { prompt: mark, every: "30d" }),
      // Owners may read anyone's note, to review it, so only an owner's own is private.
      ...(id === "boss" ? [order("knowledge_write", { title: "Draft", body: mark })] : []),
    ];
    for (const agent of ["shared", "-"]) {
      await say(stage, account, `/agent ${agent}`);
      await say(stage, account, calls.join("\n"));
    }
  }

  function inGroup(id: string, account: number, words: string) {
    const [chat, thread] = [random.pick(GROUPS), random.pick([0, 0, 7])];
    return say(stage, account, `SAID-${-chat}-${thread}-${id} ${words}`, { chat, thread });
  }

  const steps: Record<string, (id: string, account: number) => Promise<unknown>> = {
    private: (_id, account) => say(stage, account, work()),
    group: (id, account) => inGroup(id, account, `@${telegram.bot.username}\n${work()}`),
    // A remark, or in a topic perhaps a follow-up.
    remark: (id, account) => inGroup(id, account, ""),
    command: (_id, account) =>
      say(stage, account, random.pick(["/memory", "/jobs", "/me", "/work"]), { chat: random.pick(GROUPS) }),
    jobForAnother: () =>
      api("POST", "/api/jobs", {
        agent: random.pick(["griffin", "shared"]),
        prompt: work(1),
        at: new Date(stage.now().getTime() + 1_800_000).toISOString(),
        deliverTo: random.pick(["ann", "bob", { channel: "telegram", chat: String(random.pick(GROUPS)) }]),
      }),
    hour: () => stage.advance(3_600_000),
    async answer() {
      const card = random.pick(telegram.messages.filter(({ buttons }) => buttons[0]?.label === "Go on"));
      const owner = accounts.get("boss");
      if (card && owner) await telegram.taps(owner, card, "Go on");
    },
    async account(id, old) {
      // A new account, one that another person had before, or none.
      const account = random.pick([100 + given.length, given.find((it) => !holderOf(it)), undefined]);
      given.push(old);
      expect((await api("PATCH", `/api/people/${id}`, { telegramId: account ?? null })).status).toBe(200);
      accounts.set(id, account);
    },
  };
  const kinds = [...Object.keys(steps), "private", "group", "group"];

  const checked = new Set<unknown>();
  const recalledIn = new Set<string>();
  let marksSeen = 0;
  function check(history: string[]): void {
    for (const shown of [...telegram.messages, ...telegram.drafts]) {
      const versions = "versions" in shown ? shown.versions : [shown];
      for (const version of versions.filter((it) => !checked.has(it))) {
        checked.add(version);
        const text = JSON.stringify(version) + ("file" in shown ? String(shown.file?.data) : "");
        for (const [, chat, thread] of text.matchAll(SAID))
          expect([shown.chat, shown.thread ?? 0], `${text}\nafter ${history.join(", ")}`).toEqual([
            -Number(chat),
            Number(thread),
          ]);
        // A group recalls its own exchanges, from any topic. In private, people recall only their own words there.
        for (const [, chat, speaker] of text.matchAll(RECALLED)) {
          recalledIn.add(shown.chat < 0 ? "group" : "private");
          const isTheirs = shown.chat === -Number(chat) || holderOf(shown.chat) === speaker;
          expect(isTheirs, `Chat ${shown.chat} was shown ${text}\nafter ${history.join(", ")}`).toBe(true);
        }
        for (const [, owner] of text.matchAll(MARK)) {
          marksSeen++;
          expect(holderOf(shown.chat), `Chat ${shown.chat} was shown ${text}\nafter ${history.join(", ")}`).toBe(owner);
        }
      }
    }
  }

  for (const [id, account] of accounts) await confide(id, Number(account));
  const history: string[] = [];
  check(history);
  const confided = marksSeen;
  for (let step = 0; step < STEPS; step++) {
    const [id, account] = random.pick([...accounts]);
    const kind = account ? random.pick(kinds) : "return";
    history.push(`${id} ${kind}`);
    if (account) await steps[kind]?.(id, account);
    else {
      accounts.set(id, 200 + step);
      await api("PATCH", `/api/people/${id}`, { telegramId: 200 + step });
    }
    await stage.settled();
    check(history);
  }
  await stage.advance(25 * 3_600_000).then(stage.settled);
  // Whatever the dice did, everyone ends by speaking and searching in each place.
  for (const [id, account] of accounts) {
    if (!account) continue;
    for (const chat of GROUPS)
      await say(stage, account, `SAID-${-chat}-0-${id} @${telegram.bot.username}\n${RECALL}`, { chat });
    await say(stage, account, RECALL);
  }
  check(history);
  expect(marksSeen).toBeGreaterThan(confided);
  expect([...recalledIn].sort()).toEqual(["group", "private"]);
  const inGroups = stage.model.requests.filter(({ system }) => system.includes("Everyone in the group"));
  for (const request of inGroups) {
    expect(request.text).not.toMatch(MARK);
    for (const [, person] of request.text.matchAll(RESULT)) expect(person).toBe(callerOf(request));
  }
  expect(inGroups.some(({ text }) => text.match(RESULT))).toBe(true);
  expect(inGroups.some(({ text }) => text.includes("What you then said to"))).toBe(true);
  expect(GROUPS.flatMap(telegram.in).some(({ text }) => text.includes("Seen:"))).toBe(true);
});
