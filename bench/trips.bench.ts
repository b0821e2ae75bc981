import { setTimeout as sleep } from "node:timers/promises";
import { test } from "vitest";
import { startEmbedded } from "../src/db/embedded.ts";
import { startCounter } from "../test/support/counter.ts";
import { afterTest, silent, tempFolder } from "../test/support/database.ts";
import type { Steps } from "./harness/dialogue.ts";
import { OWNER, startInstall } from "./harness/install.ts";
import { exchange, onTelegram, range } from "./harness/measure.ts";
import { printTable } from "./harness/table.ts";
import { connectGit } from "./harness/tools.ts";
import { telegramUser } from "./harness/users.ts";

/** For what follows a reply: recording that it was sent, and finishing the wake-up. */
const SETTLE_MS = 40;

const calling =
  (count: number, call: (number: number) => { name: string; args: object }): Steps =>
  ({ number, answer }) =>
    number < count ? { calls: [call(number)] } : answer;

test("round trips", async () => {
  const postgres = await startEmbedded(tempFolder(), silent);
  afterTest(() => postgres.close());
  const { url, statements } = await startCounter(postgres.url);
  const install = await startInstall({ DATABASE_URL: url });
  await connectGit(install, {
    show: { run: () => "A commit.", readOnly: true },
    label: { run: () => "Labelled.", destructive: false },
    merge: () => "Merged.",
  });
  const callers = { owner: { tools: "*" }, griffin: { tools: "*" } };
  await install.api("POST", "/api/agents", { id: "expert", label: "Expert", domain: "knows", tools: [], callers });

  /** The fewest of several tries, since the sweeps that run meanwhile can only add to them. */
  async function trips(steps?: () => Steps, meanwhile?: () => Promise<unknown>): Promise<number> {
    let fewest: string[] | undefined;
    for (const _ of range(30)) {
      statements.length = 0;
      await Promise.all([exchange(install, onTelegram(install, OWNER), steps?.()), meanwhile?.()]);
      await sleep(SETTLE_MS);
      if (!fewest || statements.length < fewest.length) fewest = [...statements];
    }
    if (process.env.STATEMENTS)
      console.log(
        fewest
          ?.map((sql) =>
            sql
              .replace(/\s+/g, " ")
              .replace(/"public"\.|"\w+"\."\w+", /g, "")
              .slice(0, 150),
          )
          .join("\n"),
        "\n",
      );
    return fewest?.length ?? Number.NaN;
  }
  const reading = (count: number) => () => calling(count, (number) => ({ name: "git_show", args: { number } }));
  const scripting = (count: number) => () =>
    calling(1, () => ({
      name: "run_script",
      args: { code: `for (let number = 0; number < ${count}; number++) await tools.git_show({ number })` },
    }));
  const asking = () =>
    calling(1, () => ({ name: "ask_agent", args: { agent: "expert", request: install.dialogue.compose().text } }));
  const labelling = () => calling(1, () => ({ name: "git_label", args: {} }));
  const merging = (count: number) => (): Steps => {
    const calls = range(count).map(() => ({ name: "git_merge", args: { branch: install.dialogue.compose().id } }));
    return ({ number, answer }) => (number === 0 ? { calls } : answer);
  };
  const { card } = telegramUser(install);
  const approve = async () => (await card?.())?.();

  const turn = await trips();
  const approved = await trips(merging(1), approve);
  printTable(
    "Round trips to Postgres, the queue's included",
    ["Case", "Statements"],
    [
      ["A plain turn", turn],
      ["Each read that the model asks for", (await trips(reading(1))) - turn],
      ["Each write to a connected service", (await trips(labelling)) - turn],
      ["Each further read of a script", (await trips(scripting(2))) - (await trips(scripting(1)))],
      ["A whole turn with a delegation", await trips(asking)],
      ["A whole turn with a call that is approved by a tap", approved],
      ["Each further call on that card", (await trips(merging(2), approve)) - approved],
    ],
  );
});
