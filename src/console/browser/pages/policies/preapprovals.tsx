import { Plus, Stamp } from "lucide-react";
import { type ReactNode, useState } from "react";
import { describePreapproval, describeUses } from "../../../../preapprovals/describe.ts";
import type { PreapprovalRecord } from "../../../../preapprovals/record.ts";
import { write } from "../../data/api.ts";
import { useDraft } from "../../data/draft.ts";
import { usePaged } from "../../data/query.ts";
import { useMe, useNames } from "../../data/team.ts";
import { Button } from "../../ui/button.tsx";
import { Check, filled, LinesField, TextField } from "../../ui/fields.tsx";
import { FormDialog } from "../../ui/form.tsx";
import { List } from "../../ui/list.tsx";
import { Badge, Time } from "../../ui/marks.tsx";
import { Empty } from "../../ui/states.tsx";
import { RowTitle } from "../../ui/table.tsx";
import { PoliciesPage } from "./policies.tsx";

export function Preapprovals(): ReactNode {
  const nameOf = useNames();
  const me = useMe();
  const [adding, setAdding] = useState(false);
  return (
    <PoliciesPage
      actions={
        <Button icon={Plus} look="primary" onClick={() => setAdding(true)}>
          New pre-approval
        </Button>
      }
    >
      <List
        query={usePaged<PreapprovalRecord>("/preapprovals", "preapprovals")}
        empty={
          <Empty icon={Stamp} title="Nothing is approved ahead">
            A pre-approval stands in for your tap on the calls that it covers. It gives nobody a tool.
          </Empty>
        }
        columns={[
          { title: "For", cell: (row) => <RowTitle title={nameOf(row.for)} note={describePreapproval(row)} /> },
          { title: "Given by", look: "narrow", cell: ({ giver = "" }) => <bdi>{nameOf(giver)}</bdi> },
          { title: "Uses", cell: describeUses },
          {
            title: "Ends",
            cell: ({ status = "active", expiresAt = "" }) =>
              status === "active" ? <Time at={expiresAt} /> : <Badge word={status} />,
          },
          {
            title: "",
            look: "end",
            cell: (row) => (
              <div className="row">
                {row.status === "suspended" && row.giver === me.id && (
                  <Button action={() => write("POST", "/preapprovals", row).then(() => "Resumed.")}>Resume</Button>
                )}
                <Button look="danger" action={() => write("DELETE", `/preapprovals/${row.id}`).then(() => "Revoked.")}>
                  Revoke
                </Button>
              </div>
            ),
          },
        ]}
      />
      {adding && <PreapprovalForm onClose={() => setAdding(false)} />}
    </PoliciesPage>
  );
}

function PreapprovalForm({ onClose }: { onClose: () => void }): ReactNode {
  const draft = useDraft({ for: "", tools: [] as string[], when: "", uses: "", confirm: false });
  async function save(): Promise<string> {
    const { tools, when, uses } = draft.value;
    await write("POST", "/preapprovals", {
      ...draft.value,
      tools: filled(tools),
      when: when.trim() || null,
      uses: uses.trim() ? Number(uses) || 0 : null,
    });
    return "Given, for 30 days.";
  }
  return (
    <FormDialog title="New pre-approval" verb="Give" draft={draft} save={save} onClose={onClose}>
      <TextField
        label="For"
        code
        hint="person:<id>, department:<id>, job:<id>, ops or peer:<user>"
        {...draft.bind("for")}
      />
      <LinesField label="Tools" code {...draft.bind("tools")} />
      <TextField label="Only when" hint="Optional." code placeholder="args.amount < 100" {...draft.bind("when")} />
      <TextField label="Uses" hint="Empty for any number." {...draft.bind("uses")} />
      <Check label="Whoever asks confirms each call" {...draft.bind("confirm")} />
    </FormDialog>
  );
}
