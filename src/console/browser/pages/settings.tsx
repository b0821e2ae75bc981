import type { ReactNode } from "react";
import type { Settings } from "../../../settings/settings.ts";
import { isObject } from "../../../text/json.ts";
import { write } from "../data/api.ts";
import { useDraft } from "../data/draft.ts";
import { useGet } from "../data/query.ts";
import { optionsOf, useAgents } from "../data/team.ts";
import { Check, filled, LinesField, SelectField, TextField } from "../ui/fields.tsx";
import { PageForm } from "../ui/form.tsx";
import { parseJson } from "../ui/format.ts";
import { Page, Panel } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";
import { LIMITS, toLimits } from "./policies/form.tsx";

const CHANNELS = [
  ["", "The owners, in private"],
  ["telegram", "A Telegram chat"],
  ["slack", "A Slack channel"],
] as const;

export const SettingsPage = (): ReactNode => (
  <Page title="Settings" lead="These take effect at once. Tokens and keys come from the environment.">
    <Loaded query={useGet<Settings>("/settings")}>{(settings) => <SettingsForm settings={settings} />}</Loaded>
  </Page>
);

/** A merge patch that also removes whatever `next` no longer has. */
function replacing(before: unknown, next: unknown): unknown {
  if (!isObject(before) || !isObject(next)) return next;
  const names = Object.keys({ ...before, ...next });
  return Object.fromEntries(names.map((name) => [name, replacing(before[name], next[name] ?? null)]));
}

function SettingsForm({ settings }: { settings: Settings }): ReactNode {
  const { memberTools, intent, ops, network, limits, prices } = settings;
  const draft = useDraft({
    builtIns: memberTools === undefined,
    memberTools: memberTools ?? [],
    limits: Object.fromEntries(LIMITS.map(([name]) => [name, String(limits[name])])),
    prices: Object.keys(prices).length > 0 ? JSON.stringify(prices, null, 2) : "",
    intent: intent.enabled,
    opsAgent: ops.agent,
    channel: ops.chat?.channel ?? "",
    chat: ops.chat?.chat ?? "",
    privateHosts: network.privateHosts,
    trustedHosts: network.trustedHosts,
    nameServers: network.nameServers ?? [],
  });
  const { value } = draft;

  async function save(): Promise<string> {
    const { channel, chat } = value;
    const nameServers = filled(value.nameServers);
    await write("PATCH", "/settings", {
      memberTools: value.builtIns ? null : filled(value.memberTools),
      limits: replacing(limits, toLimits(value.limits)),
      prices: replacing(prices, parseJson("Prices", value.prices.trim() || "{}")),
      intent: { enabled: value.intent },
      ops: {
        agent: value.opsAgent,
        chat: channel ? { channel, chat, ...(draft.changes.chat && { thread: null }) } : null,
      },
      network: {
        privateHosts: filled(value.privateHosts),
        trustedHosts: filled(value.trustedHosts),
        nameServers: nameServers.length > 0 ? nameServers : null,
      },
    });
    draft.form.reset(value);
    return "Saved.";
  }

  return (
    <PageForm draft={draft} save={save}>
      <Panel title="New members" lead="The tools that each new person's own agent starts with.">
        <Check label="The built-in tools" {...draft.bind("builtIns")} />
        {!value.builtIns && (
          <LinesField label="Names, globs and effects" code rows={5} {...draft.bind("memberTools")} />
        )}
      </Panel>
      <Panel
        title="Limits"
        lead="For each person, peer and the ops room. A policy can lower them, and a blank is the default. Limits in dollars bind only models that have a price."
      >
        <div className="columns">
          {LIMITS.map(([name, label]) => (
            <TextField
              key={name}
              label={label}
              value={value.limits[name]}
              onChange={(typed) => draft.bind("limits").onChange({ ...value.limits, [name]: typed })}
            />
          ))}
        </div>
        <TextField
          label="Prices"
          hint="In dollars a million tokens, for models that Usage shows as unpriced or that cost you something else."
          code
          rows={3}
          placeholder={'{"openai/my-model": {"input": 2, "output": 8, "cacheRead": 0.2}}'}
          {...draft.bind("prices")}
        />
      </Panel>
      <Panel title="Alerts" lead="Who looks into an alert, and where the findings go.">
        <div className="columns">
          <SelectField label="Agent" options={optionsOf(useAgents().data)} {...draft.bind("opsAgent")} />
          <SelectField label="Report to" options={CHANNELS} {...draft.bind("channel")} />
          {value.channel && <TextField label="Chat id" code required {...draft.bind("chat")} />}
        </div>
      </Panel>
      <Panel title="Network" lead="The web tools reach only the public internet, and what you list here.">
        <div className="columns">
          <LinesField
            label="Private hosts"
            code
            placeholder={"wiki.corp\n10.1.0.0/16"}
            {...draft.bind("privateHosts")}
          />
          <LinesField
            label="Trusted hosts"
            hint="Reached with no tap, even at an address that an agent chose after reading outside text."
            code
            placeholder={"docs.corp\n*.wikipedia.org"}
            {...draft.bind("trustedHosts")}
          />
          <LinesField label="Name servers" code placeholder="The machine's own" {...draft.bind("nameServers")} />
        </div>
      </Panel>
      <Panel title="Prompts">
        <Check
          label="Trim a session's first prompt by its intent"
          hint="Sends the first message to TypeSafe, to leave out sections that it does not need. Needs TYPESAFE_API_KEY."
          {...draft.bind("intent")}
        />
      </Panel>
    </PageForm>
  );
}
