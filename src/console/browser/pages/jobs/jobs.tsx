import { CalendarClock, Pause, Play, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Job } from "../../../../jobs/job.ts";
import { write } from "../../data/api.ts";
import { usePaged } from "../../data/query.ts";
import { go } from "../../data/route.ts";
import { useIsOwner, useNames } from "../../data/team.ts";
import { Button } from "../../ui/button.tsx";
import { exactTime } from "../../ui/format.ts";
import { List } from "../../ui/list.tsx";
import { Badge, Time } from "../../ui/marks.tsx";
import { Page } from "../../ui/page.tsx";
import { Empty } from "../../ui/states.tsx";
import { RowTitle } from "../../ui/table.tsx";
import { JobForm, NewWebhook } from "./form.tsx";

export const REFRESH_MS = 10_000;
const GIST_CHARS = 90;

const TABS = [
  { href: "#/jobs", label: "Scheduled" },
  { href: "#/incidents", label: "Incidents" },
];

export const JobsPage = (props: { actions?: ReactNode; children: ReactNode }): ReactNode => (
  <Page
    title="Jobs"
    lead="Work that runs unattended. It can do nothing that needs an approval."
    tabs={useIsOwner() ? TABS : undefined}
    {...props}
  />
);

function Schedule({ cron, every, at, webhook, timezone }: Job): ReactNode {
  if (webhook) return <>On a {webhook.scheme} webhook</>;
  if (!cron) return <>{every ? `Every ${every}` : exactTime(at ?? "")}</>;
  return (
    <>
      <code>{cron}</code>
      <small>{timezone}</small>
    </>
  );
}

function Controls({ id, paused, status }: Job): ReactNode {
  return (
    <div className="row">
      {status !== "finished" && (
        <Button
          icon={paused ? Play : Pause}
          label={paused ? "Resume" : "Pause"}
          look="quiet"
          action={() =>
            write("PATCH", `/jobs/${id}`, { paused: !paused }).then(() => (paused ? "Resumed." : "Paused."))
          }
        />
      )}
      <Button
        action={() => write<{ runId: string }>("POST", `/jobs/${id}/run`).then(({ runId }) => go(`/runs/${runId}`))}
      >
        Run now
      </Button>
    </div>
  );
}

export function Jobs(): ReactNode {
  const [edited, edit] = useState<Job | "new">();
  const [issued, setIssued] = useState<Job["webhook"]>();
  const nameOf = useNames();
  const gist = (prompt: string): string => (prompt.length > GIST_CHARS ? `${prompt.slice(0, GIST_CHARS)}…` : prompt);
  return (
    <JobsPage
      actions={
        <Button icon={Plus} look="primary" onClick={() => edit("new")}>
          New job
        </Button>
      }
    >
      <List
        query={usePaged<Job>("/jobs", "jobs", REFRESH_MS)}
        empty={
          <Empty icon={CalendarClock} title="No jobs yet">
            Add one here, or tell an agent: “Every weekday at nine, summarise the open merge requests.”
          </Empty>
        }
        columns={[
          {
            title: "Job",
            cell: (job) => (
              <RowTitle
                title={gist(job.prompt)}
                note={`${job.agent}, for ${job.deliverTo instanceof Object ? `a ${job.deliverTo.channel} group` : nameOf(job.deliverTo ?? job.createdBy ?? "")}`}
                onClick={() => edit(job)}
              />
            ),
          },
          { title: "Schedule", look: "narrow", cell: Schedule },
          {
            title: "Next",
            look: "narrow",
            cell: ({ nextRunAt, status = "" }) => (nextRunAt ? <Time at={nextRunAt} /> : <Badge word={status} />),
          },
          {
            title: "Last",
            look: "narrow",
            cell: ({ lastRunAt, lastRunId, failures }) =>
              lastRunAt && (
                <a href={`#/runs/${lastRunId}`}>{failures ? <Badge word="failed" /> : <Time at={lastRunAt} />}</a>
              ),
          },
          { title: "", look: "end", cell: Controls },
        ]}
      />
      {edited && (
        <JobForm job={edited === "new" ? undefined : edited} onClose={() => edit(undefined)} onSecret={setIssued} />
      )}
      {issued && !edited && <NewWebhook webhook={issued} onClose={() => setIssued(undefined)} />}
    </JobsPage>
  );
}
