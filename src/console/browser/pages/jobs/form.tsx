import type { ReactNode } from "react";
import type { Job } from "../../../../jobs/job.ts";
import type { Bound } from "../../data/draft.ts";
import { optionsOf, useIsOwner, useMe, useMyAgents, useOptions } from "../../data/team.ts";
import { EditorDialog } from "../../ui/editor.tsx";
import { SelectField, TextField } from "../../ui/fields.tsx";
import { type JobFields, ScheduleFields } from "./schedule.tsx";
import { showNewSecret, WebhookFields } from "./webhook.tsx";

const KINDS = [
  ["cron", "On a calendar"],
  ["every", "At an interval"],
  ["at", "Once"],
  ["webhook", "On a webhook"],
] as const;

const toFields = (job: Job): JobFields => ({
  ...job,
  at: job.atLocal,
  kind: KINDS.find(([name]) => job[name])?.[0] ?? "cron",
});

function toRecord({ kind, prompt, agent, deliverTo, timezone, webhook, ...schedules }: JobFields): object {
  const trigger = kind === "webhook" ? { scheme: webhook?.scheme ?? "github", when: webhook?.when } : schedules[kind];
  return { prompt, agent, deliverTo, timezone, [kind]: trigger };
}

/** No person has this id. */
const GROUP = "<group>";

/** A group is chosen by making the job there, so the only one on offer is the one that it has. */
function Recipient({
  group,
  value,
  onChange,
  ...field
}: Bound<Job["deliverTo"]> & { group: Job["deliverTo"] }): ReactNode {
  const people = useOptions("person");
  return (
    <SelectField<string>
      {...field}
      label="Send the result to"
      none="Its creator"
      options={group instanceof Object ? [[GROUP, `Its ${group.channel} group`], ...people] : people}
      value={value instanceof Object ? GROUP : value}
      onChange={(to) => onChange(to === GROUP ? group : to)}
    />
  );
}

export function JobEditor({ job, kind = "cron" }: { job?: Job; kind?: JobFields["kind"] }): ReactNode {
  const { agent, timezone } = useMe();
  const agents = optionsOf(useMyAgents().data);
  const isOwner = useIsOwner();
  return (
    <EditorDialog<JobFields>
      title={job ? "Edit the job" : "New job"}
      path="/jobs"
      id={job?.id}
      blank={{
        kind,
        agent,
        cron: "0 9 * * 1-5",
        timezone: timezone ?? Intl.DateTimeFormat().resolvedOptions().timeZone,
      }}
      removal="The job will not run again."
      onSaved={showNewSecret}
      sentTogether={["kind", "cron", "every", "at", "webhook", "timezone"]}
      {...{ toFields, toRecord }}
    >
      {({ bind, ...editor }) => (
        <>
          <TextField
            label="Prompt"
            hint="It runs with its creator's authority."
            required
            rows={4}
            {...bind("prompt")}
          />
          <div className="columns">
            <SelectField label="Agent" options={agents} {...bind("agent")} />
            <SelectField label="Runs" options={KINDS} {...bind("kind")} />
          </div>
          {editor.value.kind === "webhook" ? (
            <WebhookFields bind={bind} {...editor} />
          ) : (
            <ScheduleFields bind={bind} {...editor} />
          )}
          {isOwner && <Recipient {...bind("deliverTo")} group={job?.deliverTo} />}
        </>
      )}
    </EditorDialog>
  );
}
