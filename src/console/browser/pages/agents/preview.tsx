import { type ReactNode, useState } from "react";
import type { Profile } from "../../../../agents/profile.ts";
import type { Explanation } from "../../../../policy/explain.ts";
import { request } from "../../data/api.ts";
import { useLoad } from "../../data/query.ts";
import { Select } from "../../ui/fields.tsx";
import { capitalised } from "../../ui/format.ts";
import { Badge, Chips } from "../../ui/marks.tsx";
import { Named } from "../../ui/names.tsx";
import { Panel } from "../../ui/page.tsx";
import { Loaded, Notice } from "../../ui/states.tsx";
import { useCallers } from "./callers.tsx";

export const VERDICTS = { allow: "Runs at once", hold: "Waits for approval", refuse: "Refused" };

type Judged = Explanation & { name: string };

export function Preview({ agent, unsaved }: { agent: Profile; unsaved: boolean }): ReactNode {
  const [caller, setCaller] = useState(Object.keys(agent.callers).find((name) => name !== "owner") ?? "owner");
  const query = useLoad(
    `preview ${agent.id} ${caller}`,
    () => request<{ tools: Judged[] }>("POST", "/explain/tools", { agent: agent.id, caller }),
    false,
  );
  return (
    <Panel
      title="What a caller really gets"
      lead="The gate's own verdicts, with rows, grants, policies and effects all counted."
      actions={<Select label="Preview as" value={caller} onChange={setCaller} options={useCallers()} />}
    >
      {unsaved && <Notice tone="info">This shows the agent as it is saved, without your changes.</Notice>}
      <Loaded query={query}>{({ tools }) => <Verdicts tools={tools} />}</Loaded>
    </Panel>
  );
}

function reasonOf({ name, rule, dependsOn }: Judged): string {
  const text = rule.kind === "allowed" ? "" : rule.text.replace(name, "this tool");
  const conditions =
    dependsOn.length > 0 ? ` It depends on the arguments: see ${dependsOn.map(({ id }) => id).join(", ")}.` : "";
  return (capitalised(text) + conditions).trim();
}

function Verdicts({ tools }: { tools: Judged[] }): ReactNode {
  const held = tools.filter(({ rule }) => rule.kind !== "agent-tools");
  if (held.length === 0) return <p className="muted">Nothing: the agent has no tools.</p>;
  return (
    <ul className="items">
      {Object.entries(VERDICTS).flatMap(([verdict, words]) =>
        [
          ...Map.groupBy(
            held.filter((tool) => tool.verdict === verdict),
            reasonOf,
          ),
        ].map(([reason, group]) => (
          <li key={verdict + reason} className="verdict">
            <span>
              <Badge word={verdict}>{words}</Badge>{" "}
              <bdi className="muted">
                <Named text={reason} />
              </bdi>
            </span>
            <Chips items={group.map(({ name }) => name)} max={40} />
          </li>
        )),
      )}
    </ul>
  );
}
