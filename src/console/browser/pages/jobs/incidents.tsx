import { KeyRound, Siren } from "lucide-react";
import type { ReactNode } from "react";
import type { IncidentDetail, ListedIncident } from "../../../../ops/findings.ts";
import { apiUrl, write } from "../../data/api.ts";
import { useGet, usePaged } from "../../data/query.ts";
import { Button } from "../../ui/button.tsx";
import { counted, exactTime } from "../../ui/format.ts";
import { History, List } from "../../ui/list.tsx";
import { Markdown } from "../../ui/markdown.tsx";
import { Badge, showSecrets, Time } from "../../ui/marks.tsx";
import { Page, Panel } from "../../ui/page.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { type Column, RowTitle } from "../../ui/table.tsx";

const COLUMNS: Column<ListedIncident>[] = [
  {
    title: "Incident",
    cell: ({ id, title, text }) => <RowTitle title={title} note={text} href={`#/incidents/${id}`} />,
  },
  { title: "State", cell: ({ status, severity }) => <Badge word={status === "firing" ? severity : status} /> },
  { title: "Firing", look: "end", cell: ({ firing }) => firing > 0 && counted(firing, "alert") },
  { title: "Changed", look: "end", cell: ({ changedAt }) => <Time at={changedAt} /> },
];

export function Incidents(): ReactNode {
  const webhook = new URL(apiUrl("/alerts"), location.href).href;
  async function issue(): Promise<void> {
    const { token } = await write<{ token: string }>("POST", "/alerts/token");
    showSecrets("Alerts token", [token], `This bearer token can only post to ${webhook}. It is not shown again.`);
  }
  return (
    <Page
      actions={
        <Button icon={KeyRound} confirm="An earlier alerts token will stop working." action={issue}>
          New alerts token
        </Button>
      }
    >
      <List
        query={usePaged<ListedIncident>("/incidents?status=firing", "incidents")}
        columns={COLUMNS}
        empty={
          <Empty icon={Siren} title="Nothing is firing">
            Point Alertmanager's webhook at <code>{webhook}</code>, and an agent looks into each new alert.
          </Empty>
        }
      />
      <History query={usePaged<ListedIncident>("/incidents?status=resolved", "incidents")} columns={COLUMNS} />
    </Page>
  );
}

export function IncidentPage({ id }: { id: string }): ReactNode {
  const query = useGet<IncidentDetail>(`/incidents/${id}`);
  return (
    <Page title={query.data?.title ?? "Incident"}>
      <Loaded query={query}>
        {({ alerts, findings, awaitsTriage }) => (
          <>
            <Panel title="Alerts" lead={awaitsTriage && "Their latest change has yet to be looked into."}>
              {alerts.map(({ fingerprint, firing, text }) => (
                <div key={fingerprint} className="row top">
                  <Badge word={firing ? "firing" : "resolved"} />
                  <bdi className="prose">{text}</bdi>
                </div>
              ))}
            </Panel>
            {findings.map(({ runId, status, text, createdAt }) => (
              <Panel
                key={runId}
                title={`Triage of ${exactTime(createdAt)}`}
                lead={status !== "done" && <Badge word={status} />}
                actions={<a href={`#/runs/${runId}`}>Open the run</a>}
              >
                <Markdown text={text || (status === "done" ? "Nothing to report." : "")} />
              </Panel>
            ))}
          </>
        )}
      </Loaded>
    </Page>
  );
}
