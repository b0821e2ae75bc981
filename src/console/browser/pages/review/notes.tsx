import { BookOpen } from "lucide-react";
import type { ReactNode } from "react";
import type { Note } from "../../../../api/records.ts";
import { useOptions } from "../../data/team.ts";
import { NewButton } from "../../ui/button.tsx";
import { EditorDialog } from "../../ui/editor.tsx";
import { SelectField, TextField } from "../../ui/fields.tsx";
import { Page } from "../../ui/page.tsx";
import { Empty } from "../../ui/states.tsx";
import { SharedTexts } from "./shared.tsx";

export const Notes = (): ReactNode => (
  <Page actions={<NewButton label="New note" opens={<NoteEditor />} />}>
    <SharedTexts<Note>
      path="/knowledge"
      plural="notes"
      describe={({ id, title, body, agent }) => ({ id, title, text: body, agents: [agent] })}
      Editor={NoteEditor}
      empty={
        <Empty icon={BookOpen} title="No notes are waiting">
          Agents write down what they find out. A note is its writer's own until you share it with the agent's callers.
        </Empty>
      }
    />
  </Page>
);

function NoteEditor({ id }: { id?: string }): ReactNode {
  const agents = useOptions("agent");
  return (
    <EditorDialog<Note>
      title={id ? "Edit the note" : "New note"}
      path="/knowledge"
      id={id}
      blank={{ agent: "griffin" }}
      replacing="You already have a note with this title. This text will take its place."
      removal="The note will be gone for everyone."
    >
      {({ bind, isNew }) => (
        <>
          <div className="columns">
            <TextField label="Title" required {...bind("title")} />
            <SelectField label="Agent" disabled={!isNew} options={agents} {...bind("agent")} />
          </div>
          <TextField label="Text" hint="It is shared only once it is approved." required rows={10} {...bind("body")} />
        </>
      )}
    </EditorDialog>
  );
}
