import type { ReactNode } from "react";
import type { Job } from "../../../../jobs/job.ts";
import { write } from "../../data/api.ts";
import { useDraft } from "../../data/draft.ts";
import type { Editor } from "../../data/editor.ts";
import { Button } from "../../ui/button.tsx";
import { OptionalField, SelectField, TextField } from "../../ui/fields.tsx";
import { FormDialog } from "../../ui/form.tsx";
import { Secret, showSecrets } from "../../ui/marks.tsx";
import type { JobFields } from "./schedule.tsx";

const SCHEMES = [
  ["github", "GitHub or Gitea"],
  ["gitlab", "GitLab"],
  ["sentry", "Sentry"],
  ["standard", "Standard Webhooks"],
  ["bearer", "Anything with a bearer token"],
] as const;

/** Only the answer to the write that made a secret holds it. */
export function showNewSecret({ webhook }: Job): void {
  const { scheme, url = "", secret } = webhook ?? {};
  if (!secret) return;
  const title = "The webhook's address and secret";
  if (scheme !== "sentry") showSecrets(title, [url, secret], "Copy the secret now: it is not shown again.");
  else
    showSecrets(
      title,
      [url],
      "Add an integration with this address in Sentry. Then open the job, and enter its secret.",
    );
}

function SentrySecret({ path }: { path: string }): ReactNode {
  const draft = useDraft({ secret: "" });
  return (
    <FormDialog
      title="Sentry's secret"
      draft={draft}
      save={() => write("POST", path, draft.value).then(() => "Saved.")}
    >
      <TextField label="Client secret" code required {...draft.bind("secret")} />
    </FormDialog>
  );
}

export function WebhookFields({ bind, base }: Editor<JobFields>): ReactNode {
  const { url, scheme } = base.record.webhook ?? {};
  const path = `${base.path}/secret`;
  const renew = (): Promise<void> => write<Job>("POST", path).then(showNewSecret);
  return (
    <>
      <SelectField label="Sender" options={SCHEMES} {...bind("webhook.scheme")} />
      <OptionalField
        label="Only if"
        code
        placeholder='event.action == "opened"'
        hint="A CEL condition. Other events reach no model."
        {...bind("webhook.when")}
      />
      {url && <Secret text={url} />}
      {url && scheme === "sentry" && <Button opens={<SentrySecret path={path} />}>Enter Sentry's secret</Button>}
      {url && scheme !== "sentry" && (
        <Button confirm="Its present secret will stop working." action={renew}>
          New secret
        </Button>
      )}
    </>
  );
}
