import { Plug, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { ConnectionRecord } from "../../../../connections/schemas.ts";
import { usePaged } from "../../data/query.ts";
import { Button } from "../../ui/button.tsx";
import { List } from "../../ui/list.tsx";
import { Avatar, Badge } from "../../ui/marks.tsx";
import { Page } from "../../ui/page.tsx";
import { Empty } from "../../ui/states.tsx";
import { RowTitle } from "../../ui/table.tsx";
import { addressOf, ConnectionPage, EFFECTS } from "./connection.tsx";
import { ConnectionForm } from "./form.tsx";

export const OUTSIDE = {
  title: "Connections",
  lead: "The systems that agents can reach, and the agents elsewhere that can reach them.",
  tabs: [
    { href: "#/connections", label: "Tools" },
    { href: "#/peers", label: "Peers" },
  ],
};

export function Connections({ id }: { id?: string }): ReactNode {
  return id ? <ConnectionPage id={id} /> : <ConnectionList />;
}

function Effects({ tools }: ConnectionRecord): ReactNode {
  const counts = Map.groupBy(tools, ({ effect }) => effect);
  return (
    <span className="chips">
      {EFFECTS.map(
        (effect) =>
          counts.has(effect) && <Badge key={effect} word={effect}>{`${counts.get(effect)?.length} ${effect}`}</Badge>,
      )}
    </span>
  );
}

function ConnectionList(): ReactNode {
  const [adding, setAdding] = useState(false);
  return (
    <Page
      {...OUTSIDE}
      actions={
        <Button icon={Plus} look="primary" onClick={() => setAdding(true)}>
          Connect
        </Button>
      }
    >
      <List
        query={usePaged<ConnectionRecord>("/connections", "connections")}
        empty={
          <Empty icon={Plug} title="Nothing is connected yet">
            Connect an MCP server, or a REST API with an OpenAPI document. Its tools need an approval each time until
            you say that they are safe.
          </Empty>
        }
        columns={[
          {
            title: "Connection",
            cell: (row) => (
              <RowTitle
                title={row.id}
                note={addressOf(row)}
                href={`#/connections/${row.id}`}
                lead={<Avatar agent name={row.id} />}
              />
            ),
          },
          { title: "Kind", cell: ({ openapi }) => (openapi ? "REST" : "MCP") },
          { title: "Tools", cell: (row) => <Effects {...row} /> },
          {
            title: "",
            look: "end",
            cell: ({ warnings, status }) =>
              status.reachable ? (
                warnings.length + status.mustSignIn.length > 0 && <Badge word="warning">needs a look</Badge>
              ) : (
                <Badge word="failed">down</Badge>
              ),
          },
        ]}
      />
      {adding && <ConnectionForm onClose={() => setAdding(false)} />}
    </Page>
  );
}
