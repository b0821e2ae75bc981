import { Plus, Users } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Person } from "../../../../people/person.ts";
import { write } from "../../data/api.ts";
import { useDraft } from "../../data/draft.ts";
import { optionsOf, useDepartments, usePeople } from "../../data/team.ts";
import { Button } from "../../ui/button.tsx";
import { SelectField, TextField } from "../../ui/fields.tsx";
import { FormDialog, RemoveButton } from "../../ui/form.tsx";
import { slug } from "../../ui/format.ts";
import { List } from "../../ui/list.tsx";
import { Avatar, Badge } from "../../ui/marks.tsx";
import { Empty } from "../../ui/states.tsx";
import { RowTitle } from "../../ui/table.tsx";
import { Invite } from "./invite.tsx";
import { TeamPage } from "./team.tsx";

const NOBODY: Person = { id: "", name: "", role: "member" };
const ROLES = [
  ["member", "Member"],
  ["owner", "Owner"],
] as const;

export function People(): ReactNode {
  const [edited, edit] = useState<Person>();
  const people = usePeople();
  const departments = new Map(optionsOf(useDepartments().data));
  return (
    <TeamPage
      actions={
        <>
          <Button icon={Plus} onClick={() => edit(NOBODY)}>
            Add by id
          </Button>
          <Invite />
        </>
      }
    >
      <List
        query={people}
        search={{ label: "Find a person", in: ({ id, name }) => [id, name] }}
        empty={
          <Empty icon={Users} title="Nobody matches">
            Try part of a name or an id.
          </Empty>
        }
        columns={[
          {
            title: "Name",
            cell: (person) => (
              <RowTitle
                title={person.name}
                note={person.id}
                lead={<Avatar name={person.name} />}
                onClick={() => edit(person)}
              />
            ),
          },
          { title: "Role", cell: ({ role }) => <Badge word={role} /> },
          {
            title: "Department",
            cell: ({ department }) => department && <bdi>{departments.get(department) ?? department}</bdi>,
          },
          {
            title: "Messengers",
            cell: ({ telegramId, slackId }) =>
              [telegramId && "Telegram", slackId && "Slack"].filter(Boolean).join(", "),
          },
          { title: "Agent", cell: ({ agent }) => <a href={`#/agents/${agent}`}>{agent}</a> },
        ]}
      />
      {edited && <PersonForm person={edited} onClose={() => edit(undefined)} />}
    </TeamPage>
  );
}

export const TimeZoneField = (props: {
  value?: string | null;
  onChange: (zone: string) => void;
  placeholder: string;
}): ReactNode => (
  <TextField
    label="Time zone"
    suggestions={Intl.supportedValuesOf("timeZone")}
    value={props.value}
    onChange={props.onChange}
    placeholder={props.placeholder}
  />
);

function PersonForm({ person, onClose }: { person: Person; onClose: () => void }): ReactNode {
  const isNew = person === NOBODY;
  const draft = useDraft({ ...person, telegramId: String(person.telegramId ?? "") });
  const id = draft.value.id || slug(draft.value.name);
  const departments = optionsOf(useDepartments().data);

  async function save(): Promise<string> {
    const { telegramId = "" } = draft.changes;
    const typed = { ...draft.changes, ...(/^\d+$/.test(telegramId) && { telegramId: Number(telegramId) }) };
    const changes = Object.fromEntries(
      Object.entries(typed).map(([name, value]) => [name, value === "" ? null : value]),
    );
    await (isNew ? write("POST", "/people", { ...NOBODY, ...changes, id }) : write("PATCH", `/people/${id}`, changes));
    return "Saved.";
  }

  const aside = !isNew && (
    <RemoveButton
      path={`/people/${id}`}
      confirm={`This removes ${person.name} with their agent, jobs, files and history. It cannot be undone.`}
      onDone={onClose}
    />
  );
  return (
    <FormDialog title={isNew ? "Add a person" : person.name} {...{ draft, save, onClose, aside }}>
      <div className="columns">
        <TextField label="Name" required {...draft.bind("name")} />
        <TextField label="Id" code placeholder={id} disabled={!isNew} {...draft.bind("id")} />
        <SelectField label="Role" options={ROLES} {...draft.bind("role")} />
        <SelectField<string>
          label="Department"
          options={[["", "None"], ...departments]}
          {...draft.bind("department")}
        />
        <TextField label="Telegram id" code placeholder="123456789" {...draft.bind("telegramId")} />
        <TextField label="Slack id" code placeholder="T012AB3C4:U056DE7F8" {...draft.bind("slackId")} />
      </div>
      <TimeZoneField placeholder="The company's" {...draft.bind("timezone")} />
      <TextField
        label="Job description"
        hint="Agents read this when they work for this person."
        rows={3}
        {...draft.bind("jobDescription")}
      />
    </FormDialog>
  );
}
