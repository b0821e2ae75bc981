import { KeyRound } from "lucide-react";
import type { ReactNode } from "react";
import type { Change, Grant } from "../../../../agents/grants.ts";
import { usePaged } from "../../data/query.ts";
import { useNames } from "../../data/team.ts";
import { RemoveButton } from "../../ui/form.tsx";
import { List } from "../../ui/list.tsx";
import { Avatar, Time } from "../../ui/marks.tsx";
import { Named } from "../../ui/names.tsx";
import { Page } from "../../ui/page.tsx";
import { Empty } from "../../ui/states.tsx";
import { RowTitle } from "../../ui/table.tsx";

function describe(change: Change, nameOf: (link: string) => string): string {
  if (change.kind === "exemption") return `Exempt from ${change.policy}`;
  const agent = nameOf(`agent:${change.agent}`);
  return change.kind === "tool" ? `${change.tool} on ${agent}` : `May talk to ${agent}`;
}

const Revoke = ({ id }: Grant): ReactNode => (
  <RemoveButton verb="Revoke" path={`/grants/${id}`} confirm="They will have to propose it again." />
);

export function Grants(): ReactNode {
  const nameOf = useNames();
  return (
    <Page>
      <List
        query={usePaged<Grant>("/grants", "grants")}
        empty={
          <Empty icon={KeyRound} title="No grants are in force">
            Accepting a proposal grants one thing to one person. You can take it back here.
          </Empty>
        }
        columns={[
          {
            title: "Person",
            cell: ({ person }) => <RowTitle title={nameOf(person)} lead={<Avatar name={nameOf(person)} />} />,
          },
          { title: "Grant", cell: ({ change }) => <Named text={describe(change, nameOf)} /> },
          { title: "Ends", cell: ({ expiresAt }) => (expiresAt ? <Time at={expiresAt} /> : "Never") },
          { title: "", look: "end", cell: Revoke },
        ]}
      />
    </Page>
  );
}
