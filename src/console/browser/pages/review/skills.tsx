import { zipSync } from "fflate";
import { Check, Upload, WandSparkles } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { ImportedSkills, Skill } from "../../../../api/records.ts";
import { revealed } from "../../../../text/invisible.ts";
import { clip, someOf } from "../../../../text/text.ts";
import { withQuery, write } from "../../data/api.ts";
import { useDraft } from "../../data/draft.ts";
import { usePaged } from "../../data/query.ts";
import { optionsOf, useAgents, useNames } from "../../data/team.ts";
import { Button } from "../../ui/button.tsx";
import { Field, filled, LinesField, SelectField, TextField } from "../../ui/fields.tsx";
import { FormDialog, RemoveButton } from "../../ui/form.tsx";
import { counted } from "../../ui/format.ts";
import { List } from "../../ui/list.tsx";
import { Badge } from "../../ui/marks.tsx";
import { Empty, Notice } from "../../ui/states.tsx";
import { RowTitle, Table } from "../../ui/table.tsx";
import { HISTORY_MS, ReviewPage } from "./review.tsx";

const review = ({ name, revision }: Skill, approved: boolean): Promise<string> =>
  write("POST", `/skills/${name}/review`, { approved, revision }).then(() => (approved ? "Shared." : "Not shared."));

const agentsOf = ({ agents }: Skill): string =>
  agents.includes("*") ? "every agent" : agents.join(", ") || "no agent";

export function Skills(): ReactNode {
  const [edited, edit] = useState<Skill>();
  const [importing, setImporting] = useState(false);
  const [imported, setImported] = useState<ImportedSkills["skills"]>([]);
  return (
    <ReviewPage
      actions={
        <Button icon={Upload} onClick={() => setImporting(true)}>
          Import skills
        </Button>
      }
    >
      {imported
        .filter(({ warnings }) => warnings.length > 0)
        .map(({ name, warnings }) => (
          <Notice key={name} tone="warn">
            {name}: {warnings.join(" ")}
          </Notice>
        ))}
      <List
        query={usePaged<Skill>("/skills", "skills", HISTORY_MS)}
        empty={
          <Empty icon={WandSparkles} title="No skills yet">
            A skill is a procedure that an agent loads when a request calls for it. Import a folder or a zip file, or
            tell an agent to save what it just did as a skill.
          </Empty>
        }
      >
        {(rows) => (
          <>
            {rows
              .filter(({ status }) => status === "pending")
              .map((skill) => (
                <Pending key={skill.name} skill={skill} />
              ))}
            <Table
              rows={rows}
              keyOf={({ name }) => name}
              columns={[
                {
                  title: "Skill",
                  cell: (skill) => (
                    <RowTitle title={skill.name} note={clip(skill.description, 90)} onClick={() => edit(skill)} />
                  ),
                },
                { title: "For", cell: agentsOf },
                { title: "Status", cell: ({ status }) => <Badge word={status === "approved" ? "shared" : status} /> },
              ]}
            />
          </>
        )}
      </List>
      {edited && <SkillForm skill={edited} onClose={() => edit(undefined)} />}
      {importing && <ImportForm onImported={setImported} onClose={() => setImporting(false)} />}
    </ReviewPage>
  );
}

function Pending({ skill }: { skill: Skill }): ReactNode {
  const nameOf = useNames();
  return (
    <section className="panel stack pending">
      <header>
        <h2>{skill.name}</h2>
        <small>
          From <bdi>{nameOf(skill.writer ?? "someone who has left")}</bdi>, for {agentsOf(skill)}
        </small>
      </header>
      <p className="prose result" dir="auto">
        {revealed(`${skill.description}\n\n${skill.body}`)}
      </p>
      <div className="row">
        <Button icon={Check} look="primary" action={() => review(skill, true)}>
          Approve
        </Button>
        <Button look="danger" action={() => review(skill, false)}>
          Deny
        </Button>
      </div>
    </section>
  );
}

function SkillForm({ skill, onClose }: { skill: Skill; onClose: () => void }): ReactNode {
  const draft = useDraft(skill);
  const path = `/skills/${skill.name}`;
  async function save(): Promise<string> {
    const agents = filled(draft.value.agents);
    const rewritten = "description" in draft.changes || "body" in draft.changes;
    await (rewritten ? write("POST", "/skills", { ...draft.value, agents }) : write("PATCH", path, { agents }));
    return "Saved.";
  }
  const aside = <RemoveButton path={path} confirm="The skill will be gone for everyone." onDone={onClose} />;
  const files = Object.keys(skill.files);
  return (
    <FormDialog title={skill.name} {...{ draft, save, onClose, aside }}>
      {skill.warnings.length > 0 && <Notice tone="warn">{skill.warnings.join(" ")}</Notice>}
      <TextField label="When to use it" required rows={3} {...draft.bind("description")} />
      <TextField
        label="Instructions"
        hint="What you save is shared at once."
        required
        rows={12}
        {...draft.bind("body")}
      />
      <LinesField label="Agents" hint="One id on each line, or * for every agent." {...draft.bind("agents")} />
      {files.length > 0 && <small>Files: {someOf(files)}</small>}
    </FormDialog>
  );
}

/** A folder travels as a zip file too, so the server reads both in one way. */
async function zipOf(files: File[]): Promise<Blob> {
  const entries = files.map(async (file) => [file.webkitRelativePath, new Uint8Array(await file.arrayBuffer())]);
  return new Blob([zipSync(Object.fromEntries(await Promise.all(entries)), { level: 0 })]);
}

function ImportForm(props: { onImported: (skills: ImportedSkills["skills"]) => void; onClose: () => void }): ReactNode {
  const [files, setFiles] = useState<File[]>([]);
  const [agents, setAgents] = useState("griffin");
  async function save(): Promise<string> {
    const [first] = files;
    if (!first) throw new Error("Choose a folder or a zip file.");
    const isFolder = first.webkitRelativePath !== "";
    const path = withQuery("/skills/import", { agents, name: isFolder ? "." : first.name });
    const inFolder = files.filter((file) => !/\/(\.git|node_modules)\//.test(file.webkitRelativePath));
    const { skills } = await write<ImportedSkills>("POST", path, isFolder ? await zipOf(inFolder) : first);
    props.onImported(skills);
    const replaced = skills.filter(({ created }) => !created).map(({ name }) => name);
    return `Imported ${counted(skills.length, "skill")}${replaced.length > 0 ? `, replacing ${someOf(replaced)}` : ""}.`;
  }
  const onChange = ({ currentTarget }: { currentTarget: HTMLInputElement }): void =>
    setFiles([...(currentTarget.files ?? [])]);
  return (
    <FormDialog title="Import skills" verb="Import" save={save} onClose={props.onClose}>
      <Field label="A folder">
        {(tie) => <input {...tie} type="file" {...{ webkitdirectory: "" }} onChange={onChange} />}
      </Field>
      <Field label="Or a zip file" hint="A skill replaces the one with its name, and is shared at once.">
        {(tie) => <input {...tie} type="file" accept=".zip,.skill" onChange={onChange} />}
      </Field>
      <SelectField
        label="For"
        value={agents}
        onChange={setAgents}
        options={[["*", "Every agent"], ...optionsOf(useAgents().data)]}
      />
    </FormDialog>
  );
}
