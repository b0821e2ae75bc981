import { Download, Upload } from "lucide-react";
import type { ReactNode } from "react";
import type { Profile } from "../../../../agents/profile.ts";
import { apiUrl } from "../../data/api.ts";
import { useAgents } from "../../data/team.ts";
import { Button, NewButton } from "../../ui/button.tsx";
import { List } from "../../ui/list.tsx";
import { Avatar, Badge, Several } from "../../ui/marks.tsx";
import { Page } from "../../ui/page.tsx";
import { RowTitle } from "../../ui/table.tsx";
import { useCallerNames } from "./callers.tsx";
import { ImportAgents, NewAgent } from "./create.tsx";

const isPersonal = ({ id, person }: Profile): boolean => Boolean(person) && id !== "griffin";

const Title = ({ id, label, domain }: Profile): ReactNode => (
  <RowTitle title={label} note={domain} href={`#/agents/${id}`} lead={<Avatar agent name={label} />} />
);

const State = (agent: Profile): ReactNode =>
  agent.warnings?.length ? <Badge word="warning">needs a look</Badge> : isPersonal(agent) && <Badge word="personal" />;

export function Agents(): ReactNode {
  const nameOf = useCallerNames();
  const actions = (
    <>
      <Button icon={Download} href={apiUrl("/export")}>
        Export
      </Button>
      <Button icon={Upload} opens={<ImportAgents />}>
        Import
      </Button>
      <NewButton label="New agent" opens={<NewAgent />} />
    </>
  );
  return (
    <Page lead="What each agent can do, and who may ask it to." actions={actions}>
      <List
        query={useAgents()}
        sort={(a, b) => Number(isPersonal(a)) - Number(isPersonal(b)) || a.label.localeCompare(b.label)}
        search={{ label: "Find an agent", in: ({ id, label, domain }) => [id, label, domain] }}
        columns={[
          { title: "Agent", cell: Title },
          {
            title: "Callers",
            cell: ({ callers }) => <Several items={Object.keys({ owner: {}, ...callers }).map(nameOf)} />,
          },
          { title: "Model", look: "narrow", cell: ({ model }) => model ?? <span className="muted">Default</span> },
          { title: "", look: "end", cell: State },
        ]}
      />
    </Page>
  );
}
