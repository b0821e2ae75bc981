// Times the same cases through each channel in turn.
import { afterTest } from "../../test/support/database.ts";
import { startSlack } from "../../test/support/slack.ts";
import type { Steps } from "./dialogue.ts";
import { type Install, startInstall } from "./install.ts";
import { exchange, median, newSessions, series } from "./measure.ts";
import { figure, printTable } from "./table.ts";
import { mcpUser, ownChatUser, slackUser, telegramUser, type User } from "./users.ts";

export const NOWHERE = Number.NaN;

/** One go, which gives its time, or `NOWHERE` on a channel that lacks the feature. */
export type Case = (install: Install, user: User) => Promise<number>;

interface Options {
  onlyOn?: Channel;
  /** Undoes a go, so that the next finds the same install. Neither its time nor its CPU counts. */
  undo?: (install: Install) => Promise<unknown>;
}

export type Row = [name: string, count: number, run: Case, options?: Options];

const CHANNELS = ["Telegram", "Slack", "Terminal", "Console", "MCP"] as const;
type Channel = (typeof CHANNELS)[number];

export const turnOf =
  (steps?: Steps): Case =>
  async (install, { say }) =>
    (await exchange(install, say, steps)).replyMs;

async function cellOf(install: Install, user: User, [, count, one, { undo } = {}]: Row): Promise<string> {
  let undoingMs = 0;
  const { results, cpuMs } = await series(install, count, async () => {
    const ms = await one(install, user);
    if (undo && !Number.isNaN(ms)) undoingMs += (await series(install, 1, () => undo(install))).cpuMs;
    return ms;
  });
  const ms = median(results);
  return Number.isNaN(ms) ? "–" : `${figure(ms)} / ${figure(cpuMs - undoingMs / count)}`;
}

export async function startChannels(env: Record<string, string> = {}) {
  const slack = await startSlack();
  afterTest(() => slack.close());
  const install = await startInstall({ ...slack.env, ...env });
  await install.api("PATCH", "/api/agents/griffin", { callers: { "peer:bench": { tools: "*" } } });
  const { token } = await install.api("POST", "/api/peers", { user: "bench" });
  const join: Record<Channel, () => User | Promise<User>> = {
    Telegram: () => telegramUser(install),
    Slack: () => slackUser(install, slack),
    Terminal: () => ownChatUser(install, "terminal"),
    Console: () => ownChatUser(install, "console"),
    MCP: () => mcpUser(install, token),
  };

  async function timeOnEach(cases: Row[]): Promise<string[][]> {
    const rows = cases.map(([name]) => [name]);
    for (const channel of CHANNELS) {
      const user = await join[channel]();
      await series(install, 10, () => turnOf()(install, user));
      for (const [index, row] of cases.entries()) {
        const { onlyOn = channel } = row[3] ?? {};
        await newSessions(install);
        rows[index]?.push(onlyOn === channel ? await cellOf(install, user, row) : "–");
        install.model.requests.length = 0;
      }
      // A card goes to every chat that its approver has.
      await install.sql(`DELETE FROM identities WHERE "personId" = 'boss'`);
    }
    return rows;
  }
  return { install, timeOnEach };
}

export const printChannels = (title: string, rows: string[][]): void =>
  printTable(`${title}: median time / CPU, in ms`, ["Case", ...CHANNELS], rows);
