import { Plug } from "lucide-react";
import type { ReactNode } from "react";
import type { ConnectionRecord } from "../../../../connections/schemas.ts";
import { usePaged } from "../../data/query.ts";
import { NewButton } from "../../ui/button.tsx";
import { List } from "../../ui/list.tsx";
import { Avatar, Badge } from "../../ui/marks.tsx";
import { Page } from "../../ui/page.tsx";
import { Empty } from "../../ui/states.tsx";
import { RowTitle } from "../../ui/table.tsx";
import { addressOf, EFFECTS } from "./connection.tsx";
import { ConnectionEditor } from "./form.tsx";

const Title = (row: ConnectionRecord): ReactNode => (
  <RowTitle
    title={row.id}
    note={addressOf(row)}
    href={`#/connections/${row.id}`}
    lead={<Avatar agent name={row.id} />}
  />
);

function Effects({ tools }: ConnectionRecord): ReactNode {
  const counts = Map.groupBy(tools, ({ effect }) => effect);
  const badge = (word: (typeof EFFECTS)[number]): ReactNode =>
    counts.has(word) && <Badge key={word} word={word}>{`${counts.get(word)?.length} ${word}`}</Badge>;
  return <span className="chips">{EFFECTS.map(badge)}</span>;
}

function State({ warnings, status: { reachable, lastError, mustSignIn } }: ConnectionRecord): ReactNode {
  if (!reachable)
    return (
      <>
        <Badge word="failed">down</Badge> <small>{lastError?.text}</small>
      </>
    );
  if (mustSignIn.length > 0) return <Badge word="warning">needs a sign-in</Badge>;
  return warnings.length > 0 ? <Badge word="warning">needs a look</Badge> : <Badge word="active">up</Badge>;
}

export const Connections = (): ReactNode => (
  <Page actions={<NewButton label="Connect" opens={<ConnectionEditor />} />}>
    <List
      query={usePaged<ConnectionRecord>("/connections", "connections")}
      empty={
        <Empty icon={Plug} title="Nothing is connected yet">
          Connect an MCP server, or a REST API with an OpenAPI document. Its tools need an approval each time until you
          say that they are safe.
        </Empty>
      }
      columns={[
        { title: "Connection", cell: Title },
        { title: "Login", cell: (row) => (row.login === "personal" ? "Each person's own" : "Shared") },
        { title: "Tools", cell: Effects },
        { title: "Status", cell: State },
      ]}
    />
  </Page>
);
