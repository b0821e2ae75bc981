import { setTimeout as sleep } from "node:timers/promises";
import { test } from "vitest";
import { type Case, NOWHERE, printChannels, type Row, startChannels, turnOf } from "./harness/channels.ts";
import { exchange, range, series } from "./harness/measure.ts";
import { connectGit } from "./harness/tools.ts";
import { branch } from "./harness/tree.ts";
import { telegramUser } from "./harness/users.ts";

const reads = turnOf(({ number, answer }) =>
  number < 5 ? { calls: [{ name: "git_show", args: { number } }] } : answer,
);

const writes = (count: number): Case =>
  turnOf(({ number, answer }) => {
    const calls = range(count).map((n) => ({ name: "files_write", args: { path: `${n}.txt`, content: "A line." } }));
    return number === 0 ? { calls } : answer;
  });

const hop: Case = (install, user) =>
  turnOf(({ number, answer }) => {
    const args = { agent: "expert", request: install.dialogue.compose().text };
    return number === 0 ? { calls: [{ name: "ask_agent", args }] } : answer;
  })(install, user);

const tree =
  (widths: number[]): Case =>
  (install, user) =>
    turnOf(branch(install, widths))(install, user);

/** From the model's last word, which it reaches in pieces of 20 characters, a millisecond or so apart. */
const stream =
  (chars: number): Case =>
  async (install, { say }) => {
    const pieces = range(chars / 20).map((n) => (n % 20 === 0 ? "and so it ends.  \n\n" : "a few **more** words "));
    let wroteAt = 0;
    const onWritten = () => (wroteAt = performance.now());
    await exchange(install, say, ({ answer }) => ({ chunks: [...pieces, answer.text], pace: { ms: 1, onWritten } }));
    return performance.now() - wroteAt;
  };

/** The model goes on only once its first words have been seen. */
const firstText: Case = async (install, { say, card }) => {
  if (!card) return NOWHERE;
  let seen = Promise.resolve(0);
  const sentAt = performance.now();
  await exchange(install, say, ({ id, number, answer }) => {
    if (number > 0) return answer;
    seen = install.dialogue.when(`first-${id}`);
    return { text: `Here is first-${id} of it.\n\nNext `, calls: [{ name: "files_list" }], hang: seen };
  });
  return (await seen) - sentAt;
};

const tap: Case = async (install, user) => {
  if (!user.card) return NOWHERE;
  const branchName = `branch-${install.dialogue.compose().id}.`;
  const merging = turnOf(({ number, answer }) =>
    number === 0 ? { calls: [{ name: "git_merge", args: { branchName } }] } : answer,
  )(install, user);
  const approve = await user.card();
  // Nobody taps before the run has parked.
  await sleep(30);
  const tappedAt = performance.now();
  const [calledAt] = await Promise.all([install.dialogue.when("first-0"), approve(), merging]);
  return calledAt - tappedAt;
};

const CASES: Row[] = [
  ["A plain turn", 30, turnOf()],
  ["Message to first visible text", 5, firstText],
  ["5 calls to an MCP server, one a step", 7, reads],
  ["5 writes in one reply", 7, writes(5)],
  ["50 writes in one reply", 3, writes(50)],
  ["A tap to its call (CPU: the whole turn)", 7, tap],
  ["A delegation, there and back", 7, hop],
  ["A tree of 10 runs", 3, tree([3, 2])],
  ["A tree of 101 runs", 3, tree([4, 4, 5]), { onlyOn: "Telegram" }],
  ["4,000 characters streamed, last word to reply", 3, stream(4000)],
  ["40,000 characters streamed, last word to reply", 3, stream(40_000)],
];

test("channels", async () => {
  const { install, timeOnEach } = await startChannels();
  const merge = () => (install.dialogue.delivered("first-0"), "merged");
  await connectGit(install, { show: { run: () => "A commit.", readOnly: true }, merge });
  const all = { tools: "*" };
  const callers = { "peer:bench": all, griffin: all, owner: all };
  await install.api("POST", "/api/agents", { id: "expert", label: "Expert", callers });
  for (const one of [reads, writes(5), hop]) await series(install, 10, () => one(install, telegramUser(install)));
  printChannels("Each channel", await timeOnEach(CASES));
});
