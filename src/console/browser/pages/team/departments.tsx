import { Network } from "lucide-react";
import type { ReactNode } from "react";
import type { Department } from "../../../../company/departments.ts";
import { usePaged } from "../../data/query.ts";
import { usePeople } from "../../data/team.ts";
import { NewButton } from "../../ui/button.tsx";
import { EditorDialog } from "../../ui/editor.tsx";
import { IdField, LinesField, TextField } from "../../ui/fields.tsx";
import { List } from "../../ui/list.tsx";
import { Several } from "../../ui/marks.tsx";
import { Page } from "../../ui/page.tsx";
import { Empty } from "../../ui/states.tsx";
import { RowTitle } from "../../ui/table.tsx";

export function Departments(): ReactNode {
  const people = Map.groupBy(usePeople().data ?? [], ({ department }) => department);
  return (
    <Page actions={<NewButton label="New department" opens={<DepartmentEditor />} />}>
      <List
        query={usePaged<Department>("/departments", "departments")}
        empty={
          <Empty icon={Network} title="No departments yet">
            A department gives its people shared goals, and can have its own tools and policies.
          </Empty>
        }
        columns={[
          { title: "Department", cell: (row) => <RowTitle title={row.name} opens={<DepartmentEditor {...row} />} /> },
          { title: "Goals", cell: ({ goals }) => <Several items={goals} /> },
          { title: "People", look: "end", cell: ({ id }) => people.get(id)?.length ?? 0 },
        ]}
      />
    </Page>
  );
}

const DepartmentEditor = ({ id, name = "New department" }: Partial<Department>): ReactNode => (
  <EditorDialog<Department> title={name} path="/departments" id={id} idFrom="name" removal="Its goals go with it.">
    {({ bind, isNew }) => (
      <>
        <div className="columns">
          <TextField label="Name" required {...bind("name")} />
          <IdField isNew={isNew} {...bind("id")} />
        </div>
        <LinesField label="Goals" rows={5} {...bind("goals")} />
      </>
    )}
  </EditorDialog>
);
