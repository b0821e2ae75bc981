import { Pencil, Wrench } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { ConnectionRecord } from "../../../../connections/schemas.ts";
import { write } from "../../data/api.ts";
import { useDraft } from "../../data/draft.ts";
import { useGet } from "../../data/query.ts";
import { go } from "../../data/route.ts";
import { Button } from "../../ui/button.tsx";
import { found, SearchBox, Select } from "../../ui/fields.tsx";
import { PageForm, RemoveButton } from "../../ui/form.tsx";
import { List } from "../../ui/list.tsx";
import { Badge, Dot } from "../../ui/marks.tsx";
import { Page } from "../../ui/page.tsx";
import { Empty, Loaded, Notice } from "../../ui/states.tsx";
import { RowTitle } from "../../ui/table.tsx";
import { WhoIsConnected } from "../me/logins.tsx";
import { ConnectionForm } from "./form.tsx";

export const EFFECTS = ["read", "write", "irreversible"] as const;

export function addressOf({ url, command, args = [], openapi, baseUrl }: ConnectionRecord): string {
  const documentUrl = typeof openapi === "string" && /^https?:/i.test(openapi) ? openapi : "An OpenAPI document";
  return url ?? (command ? [command, ...args].join(" ") : (baseUrl ?? documentUrl));
}

export function ConnectionPage({ id }: { id: string }): ReactNode {
  const query = useGet<ConnectionRecord>(`/connections/${id}`);
  const [editing, setEditing] = useState(false);
  return (
    <Page
      title={id}
      lead={query.data && <code>{addressOf(query.data)}</code>}
      back={{ href: "#/connections", label: "Connections" }}
      actions={
        query.data && (
          <>
            <RemoveButton
              path={`/connections/${id}`}
              confirm={`Every agent loses the tools of ${id}.`}
              onDone={() => go("/connections")}
            />
            <Button icon={Pencil} onClick={() => setEditing(true)}>
              Edit
            </Button>
          </>
        )
      }
    >
      {query.data?.takesLogin && <WhoIsConnected id={id} />}
      <Loaded query={query}>{(connection) => <ToolEffects connection={connection} />}</Loaded>
      {editing && <ConnectionForm connection={query.data} onClose={() => setEditing(false)} />}
    </Page>
  );
}

function Status({ status: { reachable, lastError, mustSignIn } }: ConnectionRecord): ReactNode {
  return (
    <>
      {lastError && (
        <Notice tone={reachable ? "info" : "bad"}>
          {reachable ? "It answers." : "It is down."} Last error, {new Date(lastError.at).toLocaleString()}:{" "}
          {lastError.text}
        </Notice>
      )}
      {mustSignIn.length > 0 && <Notice tone="warn">Must sign in again: {mustSignIn.join(", ")}.</Notice>}
    </>
  );
}

/** Accepting classes the tools that are listed now, and none that the server adds later. */
function Labels({ connection }: { connection: ConnectionRecord }): ReactNode {
  const labelled = connection.tools.flatMap(({ name, ifTrusted }) => (ifTrusted ? [[name, ifTrusted]] : []));
  if (labelled.length === 0) return null;
  const effects = { ...connection.effects, ...Object.fromEntries(labelled) };
  return (
    <div className="row wrap">
      <span className="muted">
        Its server labels {labelled.length} of these tools as safer. Deputy cannot check that.
      </span>
      <Button action={() => write("POST", "/connections", { ...connection, effects }).then(() => "Accepted.")}>
        Accept the labels
      </Button>
    </div>
  );
}

function ToolEffects({ connection }: { connection: ConnectionRecord }): ReactNode {
  const [search, setSearch] = useState("");
  const draft = useDraft(Object.fromEntries(connection.tools.map(({ name, effect }) => [name, effect])));
  const tools = {
    data: connection.tools.filter(({ name, description }) => found(search, name, description)),
  };
  const save = (): Promise<string> =>
    write("POST", "/connections", { ...connection, effects: { ...connection.effects, ...draft.changes } }).then(
      () => (draft.form.reset(draft.value), "Saved."),
    );
  return (
    <PageForm draft={draft} save={save}>
      <Status {...connection} />
      <Labels connection={connection} />
      {connection.warnings.length > 0 && <Notice tone="warn">{connection.warnings.join(" ")}</Notice>}
      <div className="row wrap">
        <SearchBox label="Find a tool" value={search} onChange={setSearch} />
        <span className="muted">
          <Badge word="irreversible" /> tools wait for an approval, and never run unattended.
        </span>
      </div>
      <List
        query={tools}
        empty={<Empty icon={Wrench} title="No tools to show" />}
        keyOf={({ name }) => name}
        columns={[
          {
            title: "Tool",
            cell: ({ name, description }) => <RowTitle title={name} note={description.slice(0, 240)} />,
          },
          {
            title: "",
            look: "end",
            cell: ({ ifTrusted }) => ifTrusted && <Badge word={ifTrusted}>{`labelled ${ifTrusted}`}</Badge>,
          },
          {
            title: "Effect",
            look: "narrow",
            cell: ({ name, effect }) => (
              <span className="row effect">
                <Dot status={draft.value[name] ?? effect} />
                <Select
                  label={`Effect of ${name}`}
                  options={EFFECTS.map((word) => [word, word])}
                  {...draft.bind(name)}
                />
              </span>
            ),
          },
        ]}
      />
    </PageForm>
  );
}
