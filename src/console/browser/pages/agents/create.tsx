import type { ReactNode } from "react";
import { messageOf, write } from "../../data/api.ts";
import { useDraft } from "../../data/draft.ts";
import { go } from "../../data/route.ts";
import { useAgents } from "../../data/team.ts";
import { confirmed } from "../../ui/dialog.tsx";
import { TextField } from "../../ui/fields.tsx";
import { FormDialog } from "../../ui/form.tsx";
import { counted, parseJson, slug } from "../../ui/format.ts";

export const DOMAIN_HINT = "Other agents read this to decide what to hand over.";

export function NewAgent({ onClose }: { onClose: () => void }): ReactNode {
  const draft = useDraft({ id: "", label: "", domain: "", instructions: "" });
  const id = draft.value.id || slug(draft.value.label);
  const taken = useAgents().data?.some((agent) => agent.id === id);
  async function save(): Promise<string> {
    if (taken) throw new Error(`The id "${id}" is taken. Choose another.`);
    await write("POST", "/agents", { ...draft.value, id });
    go(`/agents/${id}`);
    return "Created. Now give it tools and callers.";
  }
  return (
    <FormDialog title="New agent" verb="Create" {...{ draft, save, onClose }}>
      <div className="columns">
        <TextField label="Name" required placeholder="Release manager" {...draft.bind("label")} />
        <TextField label="Id" code placeholder={id || "release-manager"} {...draft.bind("id")} />
      </div>
      <TextField
        label="Domain"
        hint={DOMAIN_HINT}
        placeholder="prepares and checks releases"
        {...draft.bind("domain")}
      />
      <TextField
        label="Instructions"
        rows={5}
        hint="It starts with no tools, and only owners may call it."
        {...draft.bind("instructions")}
      />
    </FormDialog>
  );
}

const idOf = (profile: unknown): string => (profile instanceof Object && "id" in profile ? String(profile.id) : "?");

export function ImportAgents({ onClose }: { onClose: () => void }): ReactNode {
  const draft = useDraft({ text: "" });
  const existing = new Set(useAgents().data?.map(({ id }) => id));

  async function pick(files: File[]): Promise<void> {
    const texts = await Promise.all(files.map((file) => file.text()));
    draft.set({ text: texts.length > 1 ? `[\n${texts.join(",\n")}]` : texts.join("") });
  }

  async function save(): Promise<string> {
    const profiles = [parseJson("The profile", draft.value.text)].flat(2);
    const replaced = profiles.map(idOf).filter((id) => existing.has(id));
    if (replaced.length > 0 && !(await confirmed(`This replaces ${replaced.join(", ")}.`, "Replace"))) {
      throw new Error("Nothing was imported.");
    }
    for (const [index, profile] of profiles.entries()) {
      await write("POST", "/agents", profile).catch((error: unknown) => {
        throw new Error(
          `${idOf(profile)}: ${messageOf(error)}${index > 0 ? ` (The ${index} before it went in.)` : ""}`,
        );
      });
    }
    return `Imported ${counted(profiles.length, "agent")}.`;
  }

  return (
    <FormDialog title="Import agents" verb="Import" {...{ draft, save, onClose }}>
      <input
        type="file"
        aria-label="Profile files"
        accept=".json"
        multiple
        onChange={({ currentTarget }) => void pick([...(currentTarget.files ?? [])])}
      />
      <TextField
        label="Profile"
        hint="One profile in JSON, or a list of them."
        placeholder={'{ "id": "release-manager", "label": "Release manager", "tools": [] }'}
        code
        required
        rows={10}
        {...draft.bind("text")}
      />
    </FormDialog>
  );
}
