import { Activity } from "lucide-react";
import type { ReactNode } from "react";
import type { RunRecord } from "../../../../reports/runs.ts";
import { withQuery } from "../../data/api.ts";
import { usePaged } from "../../data/query.ts";
import { useParam } from "../../data/route.ts";
import { optionsOf, useAgents, useIsOwner, useNames, usePeople } from "../../data/team.ts";
import { Button } from "../../ui/button.tsx";
import { Select } from "../../ui/fields.tsx";
import { List } from "../../ui/list.tsx";
import { Badge, Time } from "../../ui/marks.tsx";
import { Name } from "../../ui/names.tsx";
import { Page } from "../../ui/page.tsx";
import { Empty } from "../../ui/states.tsx";
import { RowTitle } from "../../ui/table.tsx";
import { describeRun, tookOf } from "./describe.ts";
import { RunPage } from "./run.tsx";

const STATUSES = [
  ["", "Any status"],
  ["queued,running,waiting", "Live"],
  ["waiting", "Waiting"],
  ["done", "Done"],
  ["failed", "Failed"],
  ["cancelled", "Cancelled"],
] as const;

export const Runs = ({ id }: { id?: string }): ReactNode => (id ? <RunPage id={id} /> : <RunList />);

function RunList(): ReactNode {
  const [status, person, agent, session] = [
    useParam("status"),
    useParam("person"),
    useParam("agent"),
    useParam("session"),
  ];
  const filter = { status: status.value, person: person.value, agent: agent.value, session: session.value };
  const runs = usePaged<RunRecord>(withQuery("/runs?top=true", filter), "runs");
  const isOwner = useIsOwner();
  const people = optionsOf(usePeople().data);
  const agents = optionsOf(useAgents().data);
  const nameOf = useNames();
  return (
    <Page
      title="Runs"
      lead={isOwner ? "Everyone's work. You see what was called, but not what was said." : "Your work, newest first."}
    >
      <div className="row wrap filters">
        <Select<string> label="Status" options={STATUSES} {...status} />
        {isOwner && <Select label="Person" options={[["", "Anyone"], ...people]} {...person} />}
        {isOwner && <Select label="Agent" options={[["", "Any agent"], ...agents]} {...agent} />}
        {session.value && <Button onClick={() => session.onChange("")}>One session ✕</Button>}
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
