import { BookOpen, Check, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Note } from "../../../../api/records.ts";
import { revealed } from "../../../../text/invisible.ts";
import { write } from "../../data/api.ts";
import { useDraft } from "../../data/draft.ts";
import { usePaged } from "../../data/query.ts";
import { optionsOf, useAgents, useNames } from "../../data/team.ts";
import { Button } from "../../ui/button.tsx";
import { SelectField, TextField } from "../../ui/fields.tsx";
import { FormDialog, RemoveButton } from "../../ui/form.tsx";
import { History, List } from "../../ui/list.tsx";
import { Badge, Time } from "../../ui/marks.tsx";
import { Empty } from "../../ui/states.tsx";
import { RowTitle } from "../../ui/table.tsx";
import { HISTORY_MS, ReviewPage } from "./review.tsx";

type Text = Pick<Note, "id" | "agent" | "title" | "body">;

const BLANK: Text = { id: "", agent: "griffin", title: "", body: "" };

/** It names the revision that was read, so a note that has changed since is not shared unseen. */
const review = ({ id, revision }: Note, approved: boolean): Promise<string> =>
  write("POST", `/knowledge/${id}/review`, { approved, revision }).then(() => (approved ? "Shared." : "Not shared."));

export function Notes(): ReactNode {
  const [edited, edit] = useState<Text>();
  const nameOf = useNames();
  return (
    <ReviewPage
      actions={
        <Button icon={Plus} onClick={() => edit(BLANK)}>
          New note
        </Button>
      }
    >
      <List
        query={usePaged<Note>("/knowledge?status=pending", "notes")}
        empty={
          <Empty icon={BookOpen} title="No notes are waiting">
            Agents write down what they find out. A note stays its writer's own until you share it with the agent's
            callers.
          </Empty>
        }
      >
        {(rows) =>
          rows.toReversed().map((note) => (
            <section key={note.id} className="panel stack pending">
              <header>
                <h2 dir="auto">{revealed(note.title)}</h2>
                <small>
                  Written by {note.agent} for <bdi>{nameOf(note.writer ?? "someone who has left")}</bdi> ·{" "}
                  <Time at={note.updatedAt} />
                </small>
              </header>
              <p className="prose result" dir="auto">
                {revealed(note.body)}
              </p>
              <div className="row">
                <Button icon={Check} look="primary" action={() => review(note, true)}>
                  Approve
                </Button>
                <Button onClick={() => edit(note)}>Edit</Button>
                <Button look="danger" action={() => review(note, false)}>
                  Deny
                </Button>
              </div>
            </section>
          ))
        }
      </List>
      <History
        query={usePaged<Note>("/knowledge", "notes", HISTORY_MS)}
        columns={[
          {
            title: "Note",
            cell: (note) => <RowTitle title={note.title} note={note.agent} onClick={() => edit(note)} />,
          },
          { title: "Status", cell: ({ status }) => <Badge word={status === "approved" ? "shared" : status} /> },
          { title: "Changed", cell: ({ updatedAt }) => <Time at={updatedAt} /> },
          {
            title: "",
            look: "end",
            cell: (note) =>
              note.status === "approved" && <Button action={() => review(note, false)}>Stop sharing</Button>,
          },
        ]}
      />
      {edited && <NoteForm note={edited} onClose={() => edit(undefined)} />}
    </ReviewPage>
  );
}

function NoteForm({ note, onClose }: { note: Text; onClose: () => void }): ReactNode {
  const draft = useDraft(note);
  const path = `/knowledge/${note.id}`;
  const save = (): Promise<string> =>
    (note.id ? write("PATCH", path, draft.changes) : write("POST", "/knowledge", draft.value)).then(() => "Saved.");
  const aside = note.id && <RemoveButton path={path} confirm="The note will be gone for everyone." onDone={onClose} />;
  return (
    <FormDialog title={note.id ? "Edit the note" : "New note"} {...{ draft, save, onClose, aside }}>
      <div className="columns">
        <TextField label="Title" required {...draft.bind("title")} />
        <SelectField
          label="Agent"
          disabled={note.id !== ""}
          options={optionsOf(useAgents().data)}
          {...draft.bind("agent")}
        />
      </div>
      <TextField
        label="Text"
        hint="New text is shared only once it is approved."
        required
        rows={10}
        {...draft.bind("body")}
      />
    </FormDialog>
  );
}
