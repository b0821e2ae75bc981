import type { ReactNode } from "react";
import type { Settings } from "../../../settings/settings.ts";
import { useOptions } from "../data/team.ts";
import { EditorPage } from "../ui/editor.tsx";
import { Check, LinesField, ParsedField, SelectField, TextField } from "../ui/fields.tsx";
import { json, OPTIONAL_LINES } from "../ui/notations.ts";
import { Page, Panel } from "../ui/page.tsx";
import { LimitFields } from "./policies/form.tsx";

const CHANNELS = [
  ["telegram", "A Telegram chat"],
  ["slack", "A Slack channel"],
] as const;

const LIMITS_LEAD =
  "For each person, peer and the ops room. A policy can lower them, and an empty one is the default. Limits in dollars bind only models that have a price.";

export function SettingsPage(): ReactNode {
  const agents = useOptions("agent");
  return (
    <Page lead="These take effect at once. Tokens and keys come from the environment.">
      <EditorPage<Settings> path="/settings">
        {({ bind, value: { memberTools, ops }, set }) => (
          <>
            <Panel title="New members" lead="The tools that each new person's own agent starts with.">
              <Check
                label="The built-in tools"
                value={!memberTools}
                onChange={(on) => set({ memberTools: on ? null : [] })}
              />
              {memberTools && <LinesField label="Names, globs and effects" code rows={5} {...bind("memberTools")} />}
            </Panel>
            <Panel title="Limits" lead={LIMITS_LEAD}>
              <LimitFields bind={bind} />
              <ParsedField
                as={json<Settings["prices"]>()}
                label="Prices"
                hint="In dollars a million tokens, for models that Usage shows as unpriced or that cost you something else."
                code
                rows={3}
                placeholder={'{"openai/my-model": {"input": 2, "output": 8, "cacheRead": 0.2}}'}
                {...bind("prices")}
              />
            </Panel>
            <Panel title="Alerts" lead="Who looks into an alert, and where the findings go.">
              <div className="columns">
                <SelectField label="Agent" options={agents} {...bind("ops.agent")} />
                <SelectField<string>
                  label="Report to"
                  none="The owners, in private"
                  options={CHANNELS}
                  {...bind("ops.chat.channel")}
                  onChange={(channel) =>
                    bind("ops.chat").onChange(channel ? { channel, chat: ops.chat?.chat ?? "" } : null)
                  }
                />
                {ops.chat && (
                  <TextField
                    label="Chat id"
                    code
                    required
                    {...bind("ops.chat.chat")}
                    // A thread belongs to one chat, so it goes when the chat changes.
                    onChange={(chat) => bind("ops.chat").onChange({ channel: ops.chat?.channel ?? "", chat })}
                  />
                )}
              </div>
            </Panel>
            <Panel title="Network" lead="The web tools reach only the public internet, and what you list here.">
              <div className="columns">
                <LinesField
                  label="Private hosts"
                  code
                  placeholder={"wiki.corp\n10.1.0.0/16"}
                  {...bind("network.privateHosts")}
                />
                <LinesField
                  label="Trusted hosts"
                  hint="Reached with no tap, even at an address that an agent chose after reading outside text."
                  code
                  placeholder={"docs.corp\n*.wikipedia.org"}
                  {...bind("network.trustedHosts")}
                />
                <ParsedField
                  as={OPTIONAL_LINES}
                  label="Name servers"
                  code
                  rows={3}
                  placeholder="The machine's own"
                  {...bind("network.nameServers")}
                />
              </div>
            </Panel>
            <Panel title="Prompts">
              <Check
                label="Trim a session's first prompt by its intent"
                hint="Sends the first message to TypeSafe, to leave out sections that it does not need. Needs TYPESAFE_API_KEY."
                {...bind("intent.enabled")}
              />
            </Panel>
          </>
        )}
      </EditorPage>
    </Page>
  );
}
