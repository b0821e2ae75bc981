import { CalendarClock, Pause, Play, Webhook } from "lucide-react";
import type { ReactNode } from "react";
import type { Job } from "../../../../jobs/job.ts";
import { clip } from "../../../../text/text.ts";
import { write } from "../../data/api.ts";
import { usePaged } from "../../data/query.ts";
import { go } from "../../data/route.ts";
import { Button, NewButton } from "../../ui/button.tsx";
import { List } from "../../ui/list.tsx";
import { Badge, Time } from "../../ui/marks.tsx";
import { Name, Named } from "../../ui/names.tsx";
import { Page } from "../../ui/page.tsx";
import { Empty } from "../../ui/states.tsx";
import { RowTitle } from "../../ui/table.tsx";
import { JobEditor } from "./form.tsx";

const GIST_CHARS = 90;

const Next = ({ nextRunAt, status = "active", pausedWhy }: Job): ReactNode =>
  nextRunAt ? (
    <Time at={nextRunAt} />
  ) : (
    <>
      <Badge word={status} />{" "}
      <small>
        <Named text={pausedWhy} />
      </small>
    </>
  );

function Last({ lastRunAt, lastRunId, lastError }: Job): ReactNode {
  const time = lastRunAt && <Time at={lastRunAt} />;
  return (
    <>
      {lastRunId ? <a href={`#/runs/${lastRunId}`}>{time}</a> : time}
      {lastError && (
        <small className="fault">
          Failed: <Named text={lastError} />
        </small>
      )}
    </>
  );
}

function Controls({ id, paused, status }: Job): ReactNode {
  const toggle = (): Promise<string> =>
    write("PATCH", `/jobs/${id}`, { paused: !paused }).then(() => (paused ? "Resumed." : "Paused."));
  const run = (): Promise<void> =>
    write<{ runId: string }>("POST", `/jobs/${id}/run`).then(({ runId }) => go(`/runs/${runId}`));
  return (
    <div className="row end">
      {(paused || status === "active") && (
        <Button icon={paused ? Play : Pause} label={paused ? "Resume" : "Pause"} look="quiet" action={toggle} />
      )}
      <Button action={run}>Run now</Button>
    </div>
  );
}

function Title(job: Job): ReactNode {
  const to = job.deliverTo ?? job.createdBy ?? "";
  const note = (
    <>
      <Name of={`agent:${job.agent}`} />, for {typeof to === "object" ? `a ${to.channel} group` : <Name of={to} />}
    </>
  );
  return <RowTitle title={clip(job.prompt, GIST_CHARS)} note={note} opens={<JobEditor job={job} />} />;
}

export function Jobs(): ReactNode {
  const actions = (
    <>
      <Button icon={Webhook} opens={<JobEditor kind="webhook" />}>
        New webhook
      </Button>
      <NewButton label="New job" opens={<JobEditor />} />
    </>
  );
  return (
    <Page actions={actions}>
      <List
        query={usePaged<Job>("/jobs", "jobs")}
        empty={
          <Empty icon={CalendarClock} title="No jobs yet">
            Add one here, or tell an agent: “Every weekday at nine, summarise the open merge requests.”
          </Empty>
        }
        columns={[
          { title: "Job", cell: Title },
          { title: "Schedule", cell: ({ schedule }) => schedule },
          { title: "Next", cell: Next },
          { title: "Last", cell: Last },
          { title: "", look: "end", cell: Controls },
        ]}
      />
    </Page>
  );
}
