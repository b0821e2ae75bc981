import { Lightbulb } from "lucide-react";
import type { ReactNode } from "react";
import type { Proposal, ProposalChoice } from "../../../../api/records.ts";
import { write } from "../../data/api.ts";
import { LIVE_MS, usePaged } from "../../data/query.ts";
import { useNames } from "../../data/team.ts";
import { Button } from "../../ui/button.tsx";
import { CardBody } from "../../ui/card.tsx";
import { History, List } from "../../ui/list.tsx";
import { Badge, Time } from "../../ui/marks.tsx";
import { Empty } from "../../ui/states.tsx";
import { RowTitle } from "../../ui/table.tsx";
import { HISTORY_MS, ReviewPage } from "./review.tsx";

type Choice = [decision: ProposalChoice, label: string, said: string];

const GRANTS: Choice[] = [
  ["accept", "Approve", "Approved."],
  ["day", "For a day", "Accepted for a day."],
  ["hour", "For an hour", "Accepted for an hour."],
];

export function Proposals(): ReactNode {
  const nameOf = useNames();
  return (
    <ReviewPage>
      <List
        query={usePaged<Proposal>("/proposals?status=pending", "proposals", LIVE_MS)}
        empty={
          <Empty icon={Lightbulb} title="No proposals are waiting">
            When a rule stands in someone's way, they can propose a change. Accepting gives just that, to just them.
          </Empty>
        }
      >
        {(rows) => rows.toReversed().map((proposal) => <Pending key={proposal.id} {...proposal} />)}
      </List>
      <History
        query={usePaged<Proposal>("/proposals", "proposals", HISTORY_MS)}
        columns={[
          {
            title: "Proposal",
            cell: ({ tool, agent, reason }) => <RowTitle title={tool ? `${tool} on ${agent}` : agent} note={reason} />,
          },
          { title: "From", cell: ({ person }) => <bdi>{nameOf(person)}</bdi> },
          { title: "Outcome", cell: ({ status }) => <Badge word={status} /> },
          { title: "Asked", look: "end", cell: ({ createdAt }) => <Time at={createdAt} /> },
        ]}
      />
    </ReviewPage>
  );
}

function Pending({ id, card, change }: Proposal): ReactNode {
  const choices: Choice[] = [
    ...(change ? GRANTS : [["note", "Noted", "Noted."] satisfies Choice]),
    ["decline", "Deny", "Denied."],
  ];
  return (
    <section className="panel stack pending">
      <CardBody card={card} />
      <div className="row wrap">
        {choices.map(([decision, label, said], index) => (
          <Button
            key={decision}
            look={index === 0 ? "primary" : decision === "decline" ? "danger" : undefined}
            action={() => write("POST", `/proposals/${id}/decide`, { decision }).then(() => said)}
          >
            {label}
          </Button>
        ))}
      </div>
    </section>
  );
}
