import type { ReactNode } from "react";
import { useGet } from "../data/query.ts";
import { useIsOwner } from "../data/team.ts";
import { prefer, usePreferences } from "../shell/preferences.ts";
import { Button } from "../ui/button.tsx";
import { Panel } from "../ui/page.tsx";

const STEPS = Object.entries({
  model: (
    <>
      Choose a model: run <code>deputy init</code>, then restart
    </>
  ),
  messenger: (
    <>
      Add Telegram or Slack: run <code>deputy init</code>, then restart
    </>
  ),
  company: <a href="#/company">Tell the agents about the company</a>,
  connection: <a href="#/connections">Connect a service</a>,
  agent: <a href="#/agents">Make an agent that the team shares</a>,
  colleague: <a href="#/people">Invite a colleague</a>,
});

/** For owners, on the first page, until every step is done or they hide it. */
export function Setup(): ReactNode {
  const { setup } = usePreferences();
  const { data: done } = useGet<Record<string, boolean>>(
    useIsOwner() && setup === "on" ? "/console/setup" : undefined,
    false,
  );
  const left = STEPS.filter(([step]) => done?.[step] === false);
  if (left.length === 0) return null;
  const hide = (
    <Button look="quiet" onClick={() => prefer("setup", "off")}>
      Hide
    </Button>
  );
  return (
    <Panel
      title="Left to set up"
      lead={`${STEPS.length - left.length} of ${STEPS.length} steps are done.`}
      actions={hide}
    >
      <ul className="items">
        {left.map(([step, text]) => (
          <li key={step}>{text}</li>
        ))}
      </ul>
    </Panel>
  );
}
