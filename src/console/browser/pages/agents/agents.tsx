import { Bot, Plus, Upload } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Profile } from "../../../../agents/profile.ts";
import { useAgents } from "../../data/team.ts";
import { Button } from "../../ui/button.tsx";
import { List } from "../../ui/list.tsx";
import { Avatar, Badge, Chips } from "../../ui/marks.tsx";
import { Page } from "../../ui/page.tsx";
import { Empty } from "../../ui/states.tsx";
import { RowTitle } from "../../ui/table.tsx";
import { AgentPage } from "./agent.tsx";
import { ImportAgents, NewAgent } from "./create.tsx";

export function Agents({ id }: { id?: string }): ReactNode {
  return id ? <AgentPage id={id} /> : <AgentList />;
}

const isPersonal = ({ id, person }: Profile): boolean => Boolean(person) && id !== "griffin";
const sharedFirst = (a: Profile, b: Profile): number =>
  Number(isPersonal(a)) - Number(isPersonal(b)) || a.label.localeCompare(b.label);

function AgentList(): ReactNode {
  const [dialog, setDialog] = useState<"new" | "import">();
  const agents = useAgents();
  const close = (): void => setDialog(undefined);
  return (
    <Page
      title="Agents"
      lead="What each agent can do, and who may ask it to."
      actions={
        <>
          <Button icon={Upload} onClick={() => setDialog("import")}>
            Import
          </Button>
          <Button icon={Plus} look="primary" onClick={() => setDialog("new")}>
            New agent
          </Button>
        </>
      }
    >
      <List
        query={{ ...agents, data: agents.data?.toSorted(sharedFirst) }}
        search={{ label: "Find an agent", in: ({ id, label, domain }) => [id, label, domain] }}
        empty={
          <Empty icon={Bot} title="No agent matches">
            Try part of its name, id or domain.
          </Empty>
        }
        columns={[
          {
            title: "Agent",
            cell: ({ id, label, domain }) => (
              <RowTitle
                title={label}
                note={domain || id}
                href={`#/agents/${id}`}
                lead={<Avatar agent name={label} />}
              />
            ),
          },
          {
            title: "Callers",
            cell: ({ callers }) => <Chips items={[...new Set(["owner", ...Object.keys(callers)])]} max={3} />,
          },
          { title: "Model", look: "narrow", cell: ({ model }) => model ?? <span className="muted">Default</span> },
          {
            title: "",
            look: "end",
            cell: (agent) =>
              agent.warnings?.length ? (
                <Badge word="warning">needs a look</Badge>
              ) : (
                isPersonal(agent) && <Badge word="personal" />
              ),
          },
        ]}
      />
      {dialog === "new" && <NewAgent onClose={close} />}
      {dialog === "import" && <ImportAgents onClose={close} />}
    </Page>
  );
}
