import { type ReactNode, useState } from "react";
import type { Job } from "../../../../jobs/job.ts";
import { write } from "../../data/api.ts";
import { useDraft } from "../../data/draft.ts";
import { optionsOf, useIsOwner, useMe, useMyAgents, usePeople } from "../../data/team.ts";
import { Button } from "../../ui/button.tsx";
import { Dialog } from "../../ui/dialog.tsx";
import { SelectField, TextField } from "../../ui/fields.tsx";
import { FormDialog, RemoveButton } from "../../ui/form.tsx";
import { Secret } from "../../ui/marks.tsx";
import { Notice } from "../../ui/states.tsx";
import { TimeZoneField } from "../team/people.tsx";

const KINDS = [
  ["cron", "On a calendar"],
  ["every", "At an interval"],
  ["at", "Once"],
  ["webhook", "On a webhook"],
] as const;

const SCHEMES = [
  ["github", "GitHub or Gitea"],
  ["gitlab", "GitLab"],
  ["sentry", "Sentry"],
  ["standard", "Standard Webhooks"],
  ["bearer", "Anything with a bearer token"],
] as const;

/** No person has this id. */
const GROUP = "<group>";

const SCHEDULES = {
  cron: { label: "Cron", placeholder: "0 9 * * 1-5" },
  every: { label: "Every", placeholder: "30m" },
  at: { label: "At", placeholder: `${new Date().getFullYear()}-12-31T09:00` },
};

interface Props {
  job?: Job;
  onClose: () => void;
  /** Called with a webhook whose secret is new, which is the one time that it can be shown. */
  onSecret: (webhook: Job["webhook"]) => void;
}

export function JobForm({ job, onClose, onSecret }: Props): ReactNode {
  // Not part of the draft, which the browser keeps.
  const [sentrySecret, setSentrySecret] = useState("");
  const me = useMe();
  const group = typeof job?.deliverTo === "object" ? job.deliverTo : undefined;
  const kind = KINDS.find(([name]) => job?.[name])?.[0] ?? "cron";
  const draft = useDraft({
    kind,
    schedule: job?.cron ?? job?.every ?? job?.at ?? "",
    scheme: job?.webhook?.scheme ?? "github",
    filter: job?.webhook?.when ?? "",
    prompt: job?.prompt ?? "",
    agent: job?.agent ?? me.agent ?? "",
    timezone: job?.timezone ?? me.timezone ?? Intl.DateTimeFormat().resolvedOptions().timeZone,
    deliverTo: group ? GROUP : typeof job?.deliverTo === "string" ? job.deliverTo : "",
  });
  const people = optionsOf(usePeople().data);

  async function save(): Promise<string> {
    // Only what changed is sent, since naming the schedule again would start its interval afresh.
    const { kind: newKind, schedule, scheme, filter, deliverTo, ...rest } = job ? draft.changes : draft.value;
    const { value } = draft;
    const trigger = value.kind === "webhook" ? { scheme: value.scheme, when: value.filter } : value.schedule;
    const when = (newKind ?? schedule ?? scheme ?? filter) === undefined ? {} : { [value.kind]: trigger };
    const body = { ...rest, ...when, deliverTo: deliverTo === "" ? null : deliverTo };
    const { id, webhook } = await (job
      ? write<Job>("PATCH", `/jobs/${job.id}`, body)
      : write<Job>("POST", "/jobs", body));
    if (webhook?.scheme === "sentry" && sentrySecret)
      await write("POST", `/jobs/${id}/secret`, { secret: sentrySecret });
    else if (webhook?.secret) onSecret(webhook);
    return "Saved.";
  }

  async function renewSecret(): Promise<void> {
    onSecret((await write<Job>("POST", `/jobs/${job?.id}/secret`)).webhook);
    onClose();
  }

  const aside = job && <RemoveButton path={`/jobs/${job.id}`} confirm="The job will not run again." onDone={onClose} />;
  return (
    <FormDialog title={job ? `Job ${job.id}` : "New job"} {...{ draft, save, onClose, aside }}>
      {job?.pausedWhy && <Notice tone="warn">{job.pausedWhy}</Notice>}
      <TextField
        label="Prompt"
        hint="It runs with the authority of whoever last wrote it."
        required
        rows={4}
        {...draft.bind("prompt")}
      />
      <div className="columns">
        <SelectField label="Runs" options={KINDS} {...draft.bind("kind")} />
        {draft.value.kind === "webhook" ? (
          <SelectField label="Sender" options={SCHEMES} {...draft.bind("scheme")} />
        ) : (
          <TextField code required {...SCHEDULES[draft.value.kind]} {...draft.bind("schedule")} />
        )}
        <SelectField label="Agent" options={optionsOf(useMyAgents().data)} {...draft.bind("agent")} />
        <TimeZoneField placeholder="UTC" {...draft.bind("timezone")} />
      </div>
      {draft.value.kind === "webhook" && (
        <>
          <TextField
            label="Only if"
            code
            placeholder='event.action == "opened"'
            hint="A CEL condition. Other events reach no model."
            {...draft.bind("filter")}
          />
          {draft.value.scheme === "sentry" && job?.webhook && (
            <TextField
              label="Sentry's client secret"
              code
              hint="Leave it empty to keep the one that is stored."
              value={sentrySecret}
              onChange={setSentrySecret}
            />
          )}
          {job?.webhook?.url && <Secret text={job.webhook.url} />}
          {job?.webhook && job.createdBy === me.id && (
            <div className="row">
              <Button confirm="The secret that it has now will stop working." action={renewSecret}>
                New secret
              </Button>
            </div>
          )}
        </>
      )}
      {useIsOwner() && (
        <SelectField
          label="Send the result to"
          options={[
            ["", "Its creator"],
            ...(group ? [[GROUP, `The ${group.channel} group ${group.chat}`] as const] : []),
            ...people,
          ]}
          {...draft.bind("deliverTo")}
        />
      )}
    </FormDialog>
  );
}

export function NewWebhook({
  webhook,
  onClose,
}: {
  webhook: NonNullable<Job["webhook"]>;
  onClose: () => void;
}): ReactNode {
  return (
    <Dialog title="The webhook's address and secret" onClose={onClose}>
      <div className="stack">
        <Secret text={webhook.url ?? ""} />
        {webhook.scheme === "sentry" ? (
          <p>Add an integration with this address in Sentry. Then open the job, and enter its client secret.</p>
        ) : (
          <>
            <Secret text={webhook.secret ?? ""} />
            <Notice tone="warn">Copy the secret now. It is not shown again.</Notice>
          </>
        )}
      </div>
    </Dialog>
  );
}
