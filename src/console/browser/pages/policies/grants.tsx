import { KeyRound } from "lucide-react";
import type { ReactNode } from "react";
import type { Change, Grant } from "../../../../agents/grants.ts";
import { write } from "../../data/api.ts";
import { usePaged } from "../../data/query.ts";
import { useNames } from "../../data/team.ts";
import { Button } from "../../ui/button.tsx";
import { List } from "../../ui/list.tsx";
import { Avatar, Time } from "../../ui/marks.tsx";
import { Empty } from "../../ui/states.tsx";
import { RowTitle } from "../../ui/table.tsx";
import { PoliciesPage } from "./policies.tsx";

function describe(change: Change, nameOf: (link: string) => string): string {
  if (change.kind === "exemption") return `Exempt from ${change.policy}`;
  const agent = nameOf(`agent:${change.agent}`);
  return change.kind === "tool" ? `${change.tool} on ${agent}` : `May talk to ${agent}`;
}

const Revoke = ({ id }: Grant): ReactNode => (
  <Button
    look="danger"
    confirm="They will have to propose it again."
    action={() => write("DELETE", `/grants/${id}`).then(() => "Revoked.")}
  >
    Revoke
  </Button>
);

export function Grants(): ReactNode {
  const nameOf = useNames();
  return (
    <PoliciesPage>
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
          { title: "Grant", cell: ({ change }) => describe(change, nameOf) },
          { title: "Ends", cell: ({ expiresAt }) => (expiresAt ? <Time at={expiresAt} /> : "Never") },
          { title: "", look: "end", cell: Revoke },
        ]}
      />
    </PoliciesPage>
  );
}
