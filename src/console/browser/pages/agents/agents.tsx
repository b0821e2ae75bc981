import { Bot, Plus, Upload } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Profile } from "../../../../agents/profile.ts";
import { route } from "../../data/route.ts";
import { useAgents } from "../../data/team.ts";
import { Button } from "../../ui/button.tsx";
import { found, SearchBox } from "../../ui/fields.tsx";
import { Avatar, Badge, Chips } from "../../ui/marks.tsx";
import { Page } from "../../ui/page.tsx";
import { Empty, List, useFirst } from "../../ui/states.tsx";
import { byId, RowTitle, Table } from "../../ui/table.tsx";
import { AgentPage } from "./agent.tsx";
import { ImportAgents, NewAgent } from "./create.tsx";

export function Agents(): VNode {
  const [, id] = route.use().path;
  return id ? <AgentPage id={id} /> : <AgentList />;
}

const isPersonal = ({ id, person }: Profile): boolean => Boolean(person) && id !== "griffin";
const sharedFirst = (a: Profile, b: Profile): number =>
  Number(isPersonal(a)) - Number(isPersonal(b)) || a.label.localeCompare(b.label);

function AgentList(): VNode {
  const [search, setSearch] = useState("");
  const [dialog, setDialog] = useState<"new" | "import">();
  const agents = useFirst(useAgents(), (all) =>
    all.filter(({ id, label, domain }) => found(search, id, label, domain)).sort(sharedFirst),
  );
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
      <div class="row">
        <SearchBox label="Find an agent" value={search} onChange={setSearch} />
      </div>
      <List
        query={agents}
        empty={
          <Empty icon={Bot} title="No agent matches">
            Try part of its name, id or domain.
          </Empty>
        }
      >
        {(rows) => (
          <Table
            rows={rows}
            keyOf={byId}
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
              { title: "Model", look: "narrow", cell: ({ model }) => model ?? <span class="muted">Default</span> },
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
        )}
      </List>
      {dialog === "new" && <NewAgent onClose={close} />}
      {dialog === "import" && <ImportAgents onClose={close} />}
    </Page>
  );
}
