import * as z from "zod";
import { changesOf } from "../audit/changes.ts";
import { recordEvent } from "../audit/events.ts";
import { ToolPatterns } from "../authority/names.ts";
import { lock } from "../db/locks.ts";
import type { Db, Tx } from "../db/store.ts";
import { readValue, writeValue } from "../db/values.ts";
import { Id } from "../input/ids.ts";
import { Problem, parseInput } from "../input/problem.ts";
import { OWN_CHANNELS } from "../outbox/channel.ts";
import { DEFAULT_LIMITS, Limits, LoweredLimits } from "../policy/limits.ts";
import { type Json, mergePatch, objectOf } from "../text/json.ts";
import { Network } from "./network.ts";
import { Prices } from "./prices.ts";

const days = z.int().min(1).max(36_500);

/** What owners can change while Deputy runs. */
export const Settings = z.strictObject({
  /** The tools of each new person's agent. The built-in tools, if unset. */
  memberTools: ToolPatterns.optional(),
  network: Network.prefault({}),
  limits: LoweredLimits.transform((given) => ({ ...DEFAULT_LIMITS, ...given }))
    .pipe(Limits)
    .prefault({}),
  prices: Prices.default({}),
  /** How long finished work is kept. */
  retentionDays: days.default(90),
  auditRetentionDays: days.default(365),
  intent: z.strictObject({ enabled: z.boolean().default(false) }).prefault({}),
  ops: z
    .strictObject({
      agent: Id.default("griffin"),
      /** Where findings go. The owners' private chats, if unset. */
      chat: z
        .strictObject({
          channel: Id.refine((name) => !OWN_CHANNELS.includes(name), "expected a messenger"),
          chat: z.string().min(1).max(100),
          thread: z.string().max(100).optional(),
        })
        .optional(),
    })
    .prefault({}),
});

export type Settings = z.output<typeof Settings>;

export async function readSettings(db: Db): Promise<Settings> {
  return Settings.parse((await readValue(db, "settings")) ?? {});
}

/** The settings, which nobody else can change until the transaction ends. */
export async function lockSettings(tx: Tx): Promise<Settings> {
  await lock(tx, "settings");
  return readSettings(tx.db);
}

/** Why the ops room could not call this agent, if so. */
export async function opsAgentFault(db: Db, id: string): Promise<string | undefined> {
  const agent = await db.agent.findUnique({ where: { id }, select: { label: true, callers: true } });
  if (!agent) return `ops.agent: there is no agent "${id}"`;
  if (objectOf(agent.callers).ops) return undefined;
  return `ops.agent: ${agent.label} has no row for "ops", so it would refuse every triage. Add that row to the agent`;
}

/** Takes a JSON merge patch: objects merge, and `null` restores a default. Defaults are never stored, so a release can better them. */
export async function changeSettings(tx: Tx, patch: Json, by?: string): Promise<Settings> {
  const before = await lockSettings(tx);
  const chosen = mergePatch(await readValue(tx.db, "settings"), patch);
  const value = parseInput(Settings, chosen);
  const fault = value.ops.agent !== before.ops.agent && (await opsAgentFault(tx.db, value.ops.agent));
  if (fault) throw new Problem("invalid", fault);
  await writeValue(tx, "settings", Object(chosen));
  const detail = { changes: changesOf(before, value, Settings.keyof().options) };
  await recordEvent(tx, { type: "settings_changed", person: by, detail });
  return value;
}
