import { Download, Upload } from "lucide-react";
import type { ReactNode } from "react";
import type { Profile } from "../../../../agents/profile.ts";
import { apiUrl, withQuery } from "../../data/api.ts";
import { usePaged } from "../../data/query.ts";
import { useParams } from "../../data/route.ts";
import { Button, NewButton } from "../../ui/button.tsx";
import { TypedFilter } from "../../ui/filters.tsx";
import { List } from "../../ui/list.tsx";
import { Avatar, Badge, Several } from "../../ui/marks.tsx";
import { Page } from "../../ui/page.tsx";
import { RowTitle } from "../../ui/table.tsx";
import { useCallerNames } from "./callers.tsx";
import { ImportAgents, NewAgent } from "./create.tsx";

const Title = ({ id, label, domain }: Profile): ReactNode => (
  <RowTitle title={label} note={domain} href={`#/agents/${id}`} lead={<Avatar agent name={label} />} />
);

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
      <div className="row wrap filters">
        <TypedFilter name="search" label="Find an agent" type="search" />
      </div>
      <AgentList title="Shared agents" personal={false} nameOf={nameOf} />
      <AgentList title="People's own agents" personal nameOf={nameOf} />
    </Page>
  );
}

function AgentList(props: { title: string; personal: boolean; nameOf: (caller: string) => string }): ReactNode {
  const filter = { personal: String(props.personal), ...useParams("search") };
  return (
    <div className="stack tight">
      <h2>{props.title}</h2>
      <List
        query={usePaged<Profile>(withQuery("/agents", filter), "agents")}
        empty={<p className="muted">{filter.search ? "Nothing matches." : "None yet."}</p>}
        columns={[
          { title: "Agent", cell: Title },
          {
            title: "Callers",
            cell: ({ callers }) => <Several items={Object.keys({ owner: {}, ...callers }).map(props.nameOf)} />,
          },
          { title: "Model", look: "narrow", cell: ({ model }) => model ?? <span className="muted">Default</span> },
          {
            title: "",
            look: "end",
            cell: ({ warnings }) => warnings?.[0] && <Badge word="warning">needs a look</Badge>,
          },
        ]}
      />
    </div>
  );
}
