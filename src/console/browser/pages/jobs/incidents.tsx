import { KeyRound, Siren } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { z } from "zod";
import type { Incident } from "../../../../ops/incidents.ts";
import { apiUrl, write } from "../../data/api.ts";
import { usePaged } from "../../data/query.ts";
import { Button } from "../../ui/button.tsx";
import { Dialog } from "../../ui/dialog.tsx";
import { counted } from "../../ui/format.ts";
import { List } from "../../ui/list.tsx";
import { Badge, Secret, Time } from "../../ui/marks.tsx";
import { Empty } from "../../ui/states.tsx";
import { RowTitle } from "../../ui/table.tsx";
import { JobsPage } from "./jobs.tsx";

export function Incidents(): ReactNode {
  const [issued, setIssued] = useState<{ token: string }>();
  const webhook = <code>{new URL(apiUrl("/alerts"), location.href).href}</code>;
  return (
    <JobsPage
      actions={
        <Button
          icon={KeyRound}
          confirm="An earlier alerts token will stop working."
          action={() => write<typeof issued>("POST", "/alerts/token").then(setIssued)}
        >
          New alerts token
        </Button>
      }
    >
      <List
        query={usePaged<z.output<typeof Incident>>("/incidents", "incidents")}
        empty={
          <Empty icon={Siren} title="No incidents">
            Point Alertmanager's webhook at {webhook}, and an agent looks into each new alert.
          </Empty>
        }
        columns={[
          {
            title: "Incident",
            cell: ({ title, firing }) => (
              <RowTitle title={title} note={firing > 0 && `${counted(firing, "alert")} firing`} />
            ),
          },
          {
            title: "State",
            cell: ({ status, severity }) => <Badge word={status === "firing" ? severity : status} />,
          },
          {
            title: "Triage",
            cell: ({ awaitsTriage, runId }) =>
              awaitsTriage ? "Waiting" : runId && <a href={`#/runs/${runId}`}>Open the run</a>,
          },
          { title: "Changed", look: "end", cell: ({ changedAt }) => <Time at={changedAt} /> },
        ]}
      />
      {issued && (
        <Dialog title="Alerts token" onClose={() => setIssued(undefined)}>
          <div className="stack">
            <p>This bearer token can only post to {webhook}. It is not shown again.</p>
            <Secret text={issued.token} />
          </div>
        </Dialog>
      )}
    </JobsPage>
  );
}
