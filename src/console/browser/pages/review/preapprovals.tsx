import { Stamp } from "lucide-react";
import type { ReactNode } from "react";
import { describePreapproval, describeUses } from "../../../../preapprovals/describe.ts";
import type { PreapprovalRecord } from "../../../../preapprovals/record.ts";
import { exchange, write } from "../../data/api.ts";
import { usePaged } from "../../data/query.ts";
import { useIsOwner, useMe, useNames, useOptions } from "../../data/team.ts";
import { Button, NewButton } from "../../ui/button.tsx";
import { EditorDialog } from "../../ui/editor.tsx";
import { Check, LinesField, type Option, OptionalField, ParsedField, SelectField } from "../../ui/fields.tsx";
import { RemoveButton } from "../../ui/form.tsx";
import { List } from "../../ui/list.tsx";
import { Badge, Time } from "../../ui/marks.tsx";
import { labelled, Name } from "../../ui/names.tsx";
import { isolated } from "../../ui/naming.ts";
import { NUMBER } from "../../ui/notations.ts";
import { Page } from "../../ui/page.tsx";
import { Empty } from "../../ui/states.tsx";

/** Giving it again resumes it. That is done to the stored version, so one that was revoked meanwhile stays so. */
async function resume({ id }: PreapprovalRecord): Promise<string> {
  const { record, etag = "" } = await exchange("GET", `/preapprovals/${id}`);
  await write("POST", "/preapprovals", record, { headers: { "if-match": etag } });
  return "Resumed.";
}

export function Preapprovals(): ReactNode {
  const [me, isOwner, nameOf] = [useMe(), useIsOwner(), useNames()];
  return (
    <Page actions={isOwner && <NewButton label="New pre-approval" opens={<NewPreapproval />} />}>
      <List
        query={usePaged<PreapprovalRecord>("/preapprovals", "preapprovals")}
        empty={
          <Empty icon={Stamp} title="Nothing is approved ahead">
            A pre-approval stands in for its giver's tap on the calls that it covers. It gives nobody a tool.
          </Empty>
        }
        columns={[
          { title: "Allows", cell: (row) => describePreapproval(row, (link) => isolated(nameOf(link))) },
          { title: "Given by", cell: ({ giver = "" }) => <Name of={giver} /> },
          { title: "Uses", look: "narrow", cell: describeUses },
          {
            title: "Ends",
            cell: ({ status = "active", expiresAt = "" }) =>
              status === "active" ? <Time at={expiresAt} /> : <Badge word={status} />,
          },
          {
            title: "",
            look: "end",
            cell: (row) =>
              (isOwner || row.giver === me.id) && (
                <div className="row">
                  {isOwner && row.giver === me.id && row.status === "suspended" && (
                    <Button action={() => resume(row)}>Resume</Button>
                  )}
                  <RemoveButton
                    verb="Revoke"
                    path={`/preapprovals/${row.id}`}
                    confirm="These calls will need a tap again, and a job's will be refused."
                  />
                </div>
              ),
          },
        ]}
      />
    </Page>
  );
}

function NewPreapproval(): ReactNode {
  const subjects: Option[] = [
    ...useOptions("person", "person:"),
    ...labelled("Department", useOptions("department", "department:")),
    ...labelled("Job", useOptions("job", "job:")),
    ...useOptions("peer", "peer:"),
    ["ops", "The ops room"],
  ];
  return (
    <EditorDialog<PreapprovalRecord> title="New pre-approval" verb="Give" path="/preapprovals" replaceWith="POST">
      {({ bind }) => (
        <>
          <SelectField label="For" none="Choose" required options={subjects} {...bind("for")} />
          <LinesField label="Tools" code required {...bind("tools")} />
          <OptionalField label="Only when" hint="Optional." code placeholder="args.amount < 100" {...bind("when")} />
          <ParsedField as={NUMBER} label="Uses" hint="Empty for any number. It ends after 30 days." {...bind("uses")} />
          <Check label="Whoever asks confirms each call" {...bind("confirm")} />
        </>
      )}
    </EditorDialog>
  );
}
