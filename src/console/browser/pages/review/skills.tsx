import { zipSync } from "fflate";
import { Upload, WandSparkles } from "lucide-react";
import { type ChangeEvent, type ReactNode, useState } from "react";
import type { Skill } from "../../../../api/records.ts";
import { someOf } from "../../../../text/text.ts";
import { importFiles } from "../../data/import.ts";
import { useOptions } from "../../data/team.ts";
import { Button } from "../../ui/button.tsx";
import { EditorDialog } from "../../ui/editor.tsx";
import { Check, Field, type Option, SelectField, TextField } from "../../ui/fields.tsx";
import { FormDialog } from "../../ui/form.tsx";
import { Page } from "../../ui/page.tsx";
import { Empty } from "../../ui/states.tsx";
import { SharedTexts } from "./shared.tsx";

export const Skills = (): ReactNode => (
  <Page
    actions={
      <Button icon={Upload} opens={<ImportSkills />}>
        Import skills
      </Button>
    }
  >
    <SharedTexts<Skill>
      path="/skills"
      plural="skills"
      describe={({ name, description, body, agents }) => ({
        id: name,
        title: name,
        text: `${description}\n\n${body}`,
        agents,
      })}
      Editor={SkillEditor}
      empty={
        <Empty icon={WandSparkles} title="No skills are waiting">
          A skill is a procedure that an agent loads when a request calls for it. Import a folder or a zip file, or tell
          an agent to save what it just did as a skill.
        </Empty>
      }
    />
  </Page>
);

const useAgentOptions = (): Option[] => [["*", "Every agent"], ...useOptions("agent")];

/** Saving shares the whole text, so none that was written meanwhile may go with it unread. */
const SAVING = { replaceWith: "POST" as const, sentTogether: ["description", "body", "agents"] };

function SkillEditor({ id }: { id: string }): ReactNode {
  const options = useAgentOptions();
  return (
    <EditorDialog<Skill> title={id} path="/skills" id={id} {...SAVING} removal="It will be gone for everyone.">
      {({ bind, set, value: { agents, files } }) => (
        <>
          <TextField label="When to use it" required rows={3} {...bind("description")} />
          <TextField
            label="Instructions"
            hint="What you save is shared at once."
            required
            rows={10}
            {...bind("body")}
          />
          <div className="result stack tight" role="group" aria-label="Agents that have it">
            {(agents.includes("*") ? options.slice(0, 1) : options).map(([agent, label]) => (
              <Check
                key={agent}
                label={label}
                value={agents.includes(agent)}
                onChange={(on) => set({ agents: on ? [...agents, agent] : agents.filter((other) => other !== agent) })}
              />
            ))}
          </div>
          {Object.keys(files).length > 0 && <small>Files: {someOf(Object.keys(files))}</small>}
        </>
      )}
    </EditorDialog>
  );
}

/** A folder travels as a zip file too, so the server reads both in one way. */
async function packed(files: File[]): Promise<File[]> {
  const [folder] = files[0]?.webkitRelativePath.split("/") ?? [];
  if (!folder) return files;
  const entries = files
    .filter((file) => !/\/(\.git|node_modules)\//.test(file.webkitRelativePath))
    .map(async (file) => [file.webkitRelativePath, new Uint8Array(await file.arrayBuffer())]);
  return [new File([zipSync(Object.fromEntries(await Promise.all(entries)), { level: 0 })], `${folder}.zip`)];
}

function ImportSkills(): ReactNode {
  const [files, setFiles] = useState<File[]>([]);
  const [agents, setAgents] = useState("griffin");
  const picker = {
    type: "file",
    required: files.length === 0,
    onChange: ({ target }: ChangeEvent<HTMLInputElement>) => setFiles([...(target.files ?? [])]),
  };
  return (
    <FormDialog
      title="Import skills"
      verb="Import"
      save={async (signal) => importFiles(await packed(files), signal, agents)}
    >
      <Field label="A folder">{(tie) => <input {...tie} {...picker} {...{ webkitdirectory: "" }} />}</Field>
      <Field label="Or a zip file" hint="What you import is shared at once.">
        {(tie) => <input {...tie} {...picker} multiple accept=".zip,.skill,.md" />}
      </Field>
      <SelectField label="For" value={agents} onChange={setAgents} options={useAgentOptions()} />
    </FormDialog>
  );
}
