import { Network, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Department } from "../../../../company/departments.ts";
import { write } from "../../data/api.ts";
import { useDraft } from "../../data/draft.ts";
import { useDepartments, usePeople } from "../../data/team.ts";
import { Button } from "../../ui/button.tsx";
import { filled, LinesField, TextField } from "../../ui/fields.tsx";
import { FormDialog, RemoveButton } from "../../ui/form.tsx";
import { slug } from "../../ui/format.ts";
import { List } from "../../ui/list.tsx";
import { Empty } from "../../ui/states.tsx";
import { RowTitle } from "../../ui/table.tsx";
import { TeamPage } from "./team.tsx";

const BLANK: Department = { id: "", name: "", goals: [] };

export function Departments(): ReactNode {
  const [edited, edit] = useState<Department>();
  const people = Map.groupBy(usePeople().data ?? [], ({ department }) => department);
  return (
    <TeamPage
      actions={
        <Button icon={Plus} look="primary" onClick={() => edit(BLANK)}>
          New department
        </Button>
      }
    >
      <List
        query={useDepartments()}
        empty={
          <Empty icon={Network} title="No departments yet">
            A department gives its people shared goals, and can have its own tools and policies.
          </Empty>
        }
        columns={[
          {
            title: "Department",
            cell: (row) => <RowTitle title={row.name} note={row.id} onClick={() => edit(row)} />,
          },
          { title: "Goals", cell: ({ goals }) => <bdi>{goals.join(" · ")}</bdi> },
          { title: "People", look: "end", cell: ({ id }) => people.get(id)?.length ?? 0 },
        ]}
      />
      {edited && <DepartmentForm department={edited} onClose={() => edit(undefined)} />}
    </TeamPage>
  );
}

function DepartmentForm({ department, onClose }: { department: Department; onClose: () => void }): ReactNode {
  const isNew = department === BLANK;
  const draft = useDraft(department);
  const { name, goals } = draft.value;
  const record = { id: draft.value.id || slug(name), name, goals: filled(goals) };
  const save = (): Promise<string> =>
    (isNew ? write("POST", "/departments", record) : write("POST", "/departments", record)).then(() => "Saved.");
  const aside = !isNew && (
    <RemoveButton
      path={`/departments/${record.id}`}
      confirm={`The people of ${name} will have no department.`}
      onDone={onClose}
    />
  );
  return (
    <FormDialog title={isNew ? "New department" : department.name} {...{ draft, save, onClose, aside }}>
      <div className="columns">
        <TextField label="Name" required {...draft.bind("name")} />
        <TextField label="Id" code placeholder={record.id} disabled={!isNew} {...draft.bind("id")} />
      </div>
      <LinesField label="Goals" rows={5} {...draft.bind("goals")} />
    </FormDialog>
  );
}
