import type * as z from "zod";
import { patternWarnings } from "../agents/warnings.ts";
import type { Services } from "../chat/services.ts";
import type { Db } from "../db/store.ts";
import type { RecordKind } from "../http/edits.ts";
import { MergePatch, route } from "../http/route.ts";
import { Problem } from "../input/problem.ts";
import { warnings, withWarnings } from "../input/warnings.ts";
import { limitWarnings } from "../policy/limits.ts";
import { unpricedWarnings } from "../reports/unpriced.ts";
import { changeSettings, lockSettings, opsAgentFault, readSettings, Settings } from "../settings/settings.ts";
import { webSearch } from "../tools/search/tool.ts";

const SettingsRecord = Settings.extend({ warnings });

const record: RecordKind = { name: "settings", reported: ["warnings"], read: lockSettings };

const opsChatFault = ({ messengers }: Services, { chat }: Settings["ops"]): string | undefined =>
  chat && !messengers.has(chat.channel)
    ? `ops.chat.channel: ${chat.channel} is not set up, so no finding would arrive`
    : undefined;

async function shown(db: Db, services: Services, settings: Settings): Promise<z.output<typeof SettingsRecord>> {
  const { ops, memberTools, limits, intent } = settings;
  const unmatched = memberTools
    ? patternWarnings(memberTools, [...(await services.toolbox.outline(db)), webSearch])
    : [];
  const lines = [
    await opsAgentFault(db, ops.agent),
    opsChatFault(services, ops),
    ...unmatched.map((line) => `memberTools: ${line}`),
    ...limitWarnings(limits),
    ...(await unpricedWarnings(db, services.config, settings, services.store.now())),
    intent.enabled && !services.config.TYPESAFE_API_KEY && "intent.enabled: it does nothing without TYPESAFE_API_KEY",
  ];
  return withWarnings(
    settings,
    lines.filter((line) => typeof line === "string"),
  );
}

export const settingsRoutes = [
  route({
    method: "GET",
    path: "/api/settings",
    summary: "Get the settings",
    record,
    response: SettingsRecord,
    handle: async ({ services }) => shown(services.store.db, services, await readSettings(services.store.db)),
  }),
  route({
    method: "PATCH",
    path: "/api/settings",
    summary: "Change settings with a JSON merge patch: objects merge, and `null` restores a default",
    record,
    body: MergePatch,
    refusesGrouping: true,
    response: SettingsRecord,
    handle: ({ services, actor, body, transact }) =>
      transact(async (tx) => {
        const { warnings: _, ...patch } = body;
        const before = await lockSettings(tx);
        const settings = await changeSettings(tx, patch, actor.id);
        const fault = opsChatFault(services, settings.ops);
        if (fault && fault !== opsChatFault(services, before.ops)) throw new Problem("invalid", fault);
        return shown(tx.db, services, settings);
      }),
  }),
];
