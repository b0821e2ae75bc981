import type { ReactNode } from "react";
import type { Profile } from "../../../../agents/profile.ts";
import { useDraft } from "../../data/draft.ts";
import { importFiles } from "../../data/import.ts";
import { go } from "../../data/route.ts";
import { EditorDialog } from "../../ui/editor.tsx";
import { Field, IdField, TextField } from "../../ui/fields.tsx";
import { FormDialog } from "../../ui/form.tsx";

export const DOMAIN_HINT = "Other agents read this to decide what to hand over.";

export const NewAgent = (): ReactNode => (
  <EditorDialog<Profile>
    title="New agent"
    verb="Create"
    path="/agents"
    idFrom="label"
    onSaved={({ id }) => go(`/agents/${id}`)}
  >
    {({ bind, isNew }) => (
      <>
        <div className="columns">
          <TextField label="Name" required placeholder="Release manager" {...bind("label")} />
          <IdField isNew={isNew} {...bind("id")} />
        </div>
        <TextField label="Domain" hint={DOMAIN_HINT} placeholder="prepares releases" {...bind("domain")} />
        <TextField
          label="Instructions"
          rows={5}
          hint="It starts with no tools, for owners only."
          {...bind("instructions")}
        />
      </>
    )}
  </EditorDialog>
);

export function ImportAgents(): ReactNode {
  const draft = useDraft({ files: [] as File[], text: "" });
  const { files, text } = draft.value;
  const all = text.trim() ? [...files, new File([text], "What you pasted.json")] : files;
  return (
    <FormDialog title="Import agents" verb="Import" draft={draft} save={(signal) => importFiles(all, signal)}>
      <Field label="Files" hint="Profiles in JSON, or an export. If one is faulty, none is imported.">
        {(tie) => (
          <input
            {...tie}
            type="file"
            multiple
            onChange={({ target }) => draft.set({ files: [...(target.files ?? [])] })}
          />
        )}
      </Field>
      <TextField label="Or paste a profile" code rows={6} required={files.length === 0} {...draft.bind("text")} />
    </FormDialog>
  );
}
