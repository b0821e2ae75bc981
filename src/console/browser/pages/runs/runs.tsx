import { Activity } from "lucide-react";
import type { ReactNode } from "react";
import type { RunRecord } from "../../../../reports/runs.ts";
import { withQuery } from "../../data/api.ts";
import { usePaged } from "../../data/query.ts";
import { useParams } from "../../data/route.ts";
import { useIsOwner, useNames, useOptions } from "../../data/team.ts";
import { Button } from "../../ui/button.tsx";
import { ClearFilter, Filter } from "../../ui/filters.tsx";
import { List } from "../../ui/list.tsx";
import { Badge, Time } from "../../ui/marks.tsx";
import { Name } from "../../ui/names.tsx";
import { Page } from "../../ui/page.tsx";
import { Empty } from "../../ui/states.tsx";
import { RowTitle } from "../../ui/table.tsx";
import { describeRun, tookOf } from "./describe.ts";

const STATUSES = [
  ["queued,running,waiting", "Live"],
  ["waiting", "Waiting"],
  ["done", "Done"],
  ["failed", "Failed"],
  ["cancelled", "Cancelled"],
] as const;

export function Runs(): ReactNode {
  const filter = useParams("status", "person", "agent", "session");
  const runs = usePaged<RunRecord>(withQuery("/runs?top=true", filter), "runs");
  const isOwner = useIsOwner();
  const people = useOptions("person");
  const agents = useOptions("agent");
  const nameOf = useNames();
  return (
    <Page
      lead={isOwner ? "Everyone's work. You see what was called, but not what was said." : "Your work, newest first."}
    >
      <div className="row wrap filters">
        <Filter name="status" label="Status" none="Any status" options={STATUSES} />
        {isOwner && <Filter name="person" label="Person" none="Anyone" options={people} />}
        {isOwner && <Filter name="agent" label="Agent" none="Any agent" options={agents} />}
        <ClearFilter name="session" label="One session" />
      </div>
      <List
        query={runs}
        empty={
          <Empty icon={Activity} title="No runs to show" action={<Button href="#/chat">Start a chat</Button>}>
            Every message, job and alert that an agent works on is a run.
          </Empty>
        }
        columns={[
          { title: "Run", cell: (run) => <RowTitle title={describeRun(run, nameOf)} href={`#/runs/${run.id}`} /> },
          { title: "Agent", cell: (run) => <Name of={`agent:${run.agent}`} /> },
          { title: "Status", cell: (run) => <Badge word={run.status} /> },
          { title: "Steps", look: "end", cell: ({ steps }) => steps },
          { title: "Took", look: "end", cell: tookOf },
          { title: "Started", look: "end", cell: ({ createdAt }) => <Time at={createdAt} /> },
        ]}
      />
    </Page>
  );
}
