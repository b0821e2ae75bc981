import { Plus } from "lucide-react";
import type { ReactNode } from "react";
import type { Person } from "../../../../people/person.ts";
import { useOptions, usePeople } from "../../data/team.ts";
import { Button } from "../../ui/button.tsx";
import { EditorDialog } from "../../ui/editor.tsx";
import { IdField, OptionalField, ParsedField, SelectField, TextField, TimeZoneField } from "../../ui/fields.tsx";
import { List } from "../../ui/list.tsx";
import { Avatar, Badge } from "../../ui/marks.tsx";
import { Name } from "../../ui/names.tsx";
import { NUMBER } from "../../ui/notations.ts";
import { Page } from "../../ui/page.tsx";
import { RowTitle } from "../../ui/table.tsx";
import { Invite } from "./invite.tsx";

const ROLES = [
  ["member", "Member"],
  ["owner", "Owner"],
] as const;

export function People(): ReactNode {
  const actions = (
    <>
      <Button icon={Plus} opens={<PersonEditor />}>
        Add by id
      </Button>
      <Invite />
    </>
  );
  return (
    <Page actions={actions}>
      <List
        query={usePeople()}
        sort={(a, b) => a.name.localeCompare(b.name)}
        search={{ label: "Find a person", in: ({ id, name }) => [id, name] }}
        columns={[
          {
            title: "Name",
            cell: ({ id, name }) => (
              <RowTitle title={name} lead={<Avatar name={name} />} opens={<PersonEditor id={id} name={name} />} />
            ),
          },
          { title: "Role", cell: ({ role }) => <Badge word={role} /> },
          { title: "Department", cell: ({ department }) => department && <Name of={`department:${department}`} /> },
          {
            title: "Messengers",
            cell: (row) => [row.telegramId && "Telegram", row.slackId && "Slack"].filter(Boolean).join(", "),
          },
          {
            title: "Agent",
            cell: ({ agent }) => (
              <a href={`#/agents/${agent}`}>
                <Name of={`agent:${agent}`} />
              </a>
            ),
          },
        ]}
      />
    </Page>
  );
}

function PersonEditor({ id, name = "Add a person" }: Partial<Person>): ReactNode {
  const departments = useOptions("department");
  return (
    <EditorDialog<Person>
      title={name}
      path="/people"
      id={id}
      idFrom="name"
      blank={{ role: "member" }}
      removal={`This removes ${name}, with all their files and history. It cannot be undone.`}
    >
      {({ bind, isNew }) => (
        <>
          <div className="columns">
            <TextField label="Name" required {...bind("name")} />
            <IdField isNew={isNew} {...bind("id")} />
            <SelectField label="Role" options={ROLES} {...bind("role")} />
            <SelectField label="Department" none="None" options={departments} {...bind("department")} />
            <ParsedField as={NUMBER} label="Telegram id" code placeholder="123456789" {...bind("telegramId")} />
            <OptionalField label="Slack id" code placeholder="T012AB3C4:U056DE7F8" {...bind("slackId")} />
          </div>
          <TimeZoneField placeholder="The company's" {...bind("timezone")} />
          <OptionalField
            label="Job description"
            hint="Agents read this when they work for them."
            rows={3}
            {...bind("jobDescription")}
          />
        </>
      )}
    </EditorDialog>
  );
}
