// The fleet, the stand-ins around it and the team that uses it, ready for the first message.
import { afterTest } from "../support/database.ts";
import { startSlack } from "../support/slack.ts";
import { startTelegram } from "../support/telegram.ts";
import { type Queue, startFleet } from "./fleet.ts";
import { emptyHistory, groupOf, type Person } from "./history.ts";
import { GROUPS, slackChat, telegramChat } from "./messengers.ts";
import { startObedientModel, startTools, TOOL_TIMEOUT_SECONDS } from "./model.ts";
import { observe } from "./observer.ts";
import { seeded } from "./random.ts";
import { FIRST_RULES, policy, preapproval, profiles } from "./rules.ts";
import { markOf, PATIENCE_MS } from "./words.ts";

export type World = Awaited<ReturnType<typeof startWorld>>;
export type Actor = World["actors"][number];

/** Half of the people are on each messenger, and the first on each is an owner. */
export async function startWorld(size: number, seed: number, queue: Queue) {
  const people = Array.from(
    { length: size },
    (_, n): Person => ({
      id: `p${n}`,
      role: n < 2 ? "owner" : "member",
      messenger: n % 2 ? "slack" : "telegram",
      preapproved: n < 2 ? undefined : ([undefined, "confirm", "small"] as const)[n % 3],
    }),
  );
  const history = emptyHistory(people);
  const saidAt = new Map<string, number>();
  const [telegram, slack, model, tools] = await Promise.all([
    startTelegram(),
    startSlack(),
    startObedientModel(history, saidAt, seeded(seed, "model")),
    startTools(history, seeded(seed, "tools")),
  ]);
  afterTest(() => Promise.all([telegram.close(), slack.close()]));
  const threads = new Map<number, string>();
  const actors = people.map((person, n) => ({
    ...person,
    chat:
      person.messenger === "slack"
        ? slackChat(slack, `U${n}`, threads, () => history.presses.push({ person: person.id, at: Date.now() }))
        : telegramChat(telegram, 100 + n),
  }));
  const names = new Map(actors.map(({ id, chat }) => [chat.address, id]));
  for (const person of people) names.set(String(GROUPS[person.messenger]), groupOf(person));
  const observer = observe(history, telegram, slack, names);

  const fleet = await startFleet({ ...telegram.env, ...slack.env, ...model.env }, queue);
  for (const { id, role, chat } of actors) {
    // A job description puts private text into the system prompt too.
    await fleet.api("POST", "/api/people", { id, name: id, role, ...chat.identity, jobDescription: markOf(id, 0) });
  }
  const git = { id: "git", url: tools.url, trustAnnotations: true, timeoutSeconds: TOOL_TIMEOUT_SECONDS };
  await fleet.api("POST", "/api/connections", git);
  for (const profile of Object.values(profiles(FIRST_RULES))) await fleet.api("POST", "/api/agents", profile);
  await fleet.api("POST", "/api/policies", policy(FIRST_RULES));
  for (const person of people)
    if (person.preapproved) await fleet.api("POST", "/api/preapprovals", preapproval(person));
  for (const owner of actors.filter(({ role }) => role === "owner")) {
    const shown = observer.watch(groupOf(owner));
    await owner.chat.write("/agent desk", 1)();
    if (!(await observer.until(() => shown().some((text) => text.includes("now answers")), PATIENCE_MS)))
      throw new Error(`No agent was chosen for ${groupOf(owner)}.`);
  }
  history.edits.push({ from: 0, to: 0, rules: FIRST_RULES });

  /** How many of the next messages or taps the messengers deliver wrongly. */
  const mishaps = { doubledMessages: 0, reorderedMessages: 0, doubledTaps: 0, lateTaps: 0 };
  const befalls = (mishap: keyof typeof mishaps) => mishaps[mishap] > 0 && mishaps[mishap]-- > 0;

  return { seed, history, saidAt, telegram, slack, model, tools, actors, observer, fleet, mishaps, befalls };
}
