import type { ReactNode } from "react";
import type { Explanation } from "../../../../policy/explain.ts";
import { request } from "../../data/api.ts";
import { useLoad } from "../../data/query.ts";
import { useParam } from "../../data/route.ts";
import { useNames, useOptions, useTools } from "../../data/team.ts";
import { SelectField, TextField } from "../../ui/fields.tsx";
import { Badge, toneOf } from "../../ui/marks.tsx";
import { Named, PolicyName } from "../../ui/names.tsx";
import { json } from "../../ui/notations.ts";
import { Page, Panel } from "../../ui/page.tsx";
import { Loaded } from "../../ui/states.tsx";
import { useCallers } from "../agents/callers.tsx";
import { VERDICTS } from "../agents/preview.tsx";
import { Applies } from "./policies.tsx";

export function WhatIf(): ReactNode {
  const [caller, via, agent] = [useParam("caller"), useParam("via"), useParam("agent")];
  const [tool, args] = [useParam("tool"), useParam("args")];
  const agents = useOptions("agent");
  const tools = useTools().data?.map(({ name }) => name) ?? [];
  const situation = {
    caller: caller.value || "team",
    agent: agent.value || "griffin",
    via: via.value ? [via.value] : [],
    tool: tool.value,
  };
  const asked = tools.includes(tool.value);
  const query = useLoad(asked ? JSON.stringify([situation, args.value]) : undefined, async () =>
    request<Explanation>("POST", "/explain", {
      ...situation,
      args: args.value.trim() ? json().parse(args.value) : undefined,
    }),
  );
  return (
    <Page>
      <Panel title="Try a call" lead="The real gate answers. Nothing runs, and nothing is recorded.">
        <div className="columns">
          <SelectField label="Who asks" options={useCallers()} {...caller} value={situation.caller} />
          <SelectField label="Through" options={[["", "Directly"], ...agents]} {...via} />
          <SelectField label="Agent" options={agents} {...agent} value={situation.agent} />
        </div>
        <TextField label="Tool" code placeholder="Start typing a name" suggestions={tools} {...tool} />
        <TextField label="Arguments" hint="Optional." code rows={2} placeholder={'{ "amount": 800 }'} {...args} />
      </Panel>
      <div aria-live="polite">
        {asked ? (
          <Loaded query={query}>{(answer) => <Answer {...answer} />}</Loaded>
        ) : (
          <p className="muted">Choose a tool to see the verdict.</p>
        )}
      </div>
    </Page>
  );
}

function Answer({ verdict, rule, approver, deciders, dependsOn }: Explanation): ReactNode {
  const nameOf = useNames();
  return (
    <div className={`notice answer ${toneOf(verdict)}`}>
      <div className="stack tight grow">
        <h2>{VERDICTS[verdict]}</h2>
        <p>
          <bdi>
            <Named text={rule.text} />
          </bdi>{" "}
          {deciders?.includes("requester") && "Whoever asks confirms it. "}
          {approver ? `${nameOf(approver)} decides.` : deciders?.includes("owners") && "An owner decides."}
        </p>
        {dependsOn.length > 0 && <p className="muted">Depending on the arguments, these could change it:</p>}
        {dependsOn.map((policy) => (
          <div key={policy.id}>
            <Badge word={policy.effect} />{" "}
            <strong>
              <PolicyName id={policy.id} />
            </strong>{" "}
            <Applies policy={policy} />
          </div>
        ))}
      </div>
    </div>
  );
}
