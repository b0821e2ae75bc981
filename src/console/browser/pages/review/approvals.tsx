import { Check, CheckCheck } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { z } from "zod";
import { groupBy } from "../../../../db/group-by.ts";
import type { ApprovalRecord } from "../../../../reports/approvals.ts";
import { write } from "../../data/api.ts";
import { useDraft } from "../../data/draft.ts";
import { LIVE_MS, usePaged } from "../../data/query.ts";
import { useIsOwner, useMe, useNames } from "../../data/team.ts";
import { Button } from "../../ui/button.tsx";
import { CardBody } from "../../ui/card.tsx";
import { Dialog } from "../../ui/dialog.tsx";
import { TextField } from "../../ui/fields.tsx";
import { FormDialog } from "../../ui/form.tsx";
import { History, List } from "../../ui/list.tsx";
import { Badge, Time } from "../../ui/marks.tsx";
import { Empty } from "../../ui/states.tsx";
import { byId, RowTitle, Table } from "../../ui/table.tsx";
import { Chain } from "../runs/run.tsx";
import { HISTORY_MS, ReviewPage } from "./review.tsx";

type Approval = z.output<typeof ApprovalRecord>;
type Shown = { approval: Approval; nameOf: (link: string) => string };

export function Approvals(): ReactNode {
  const pending = usePaged<Approval>("/approvals?status=pending", "approvals", LIVE_MS);
  const all = usePaged<Approval>("/approvals", "approvals", HISTORY_MS);
  const [opened, open] = useState<Approval>();
  const nameOf = useNames();
  return (
    <ReviewPage>
      <List
        query={pending}
        empty={
          <Empty icon={CheckCheck} title="Nothing is waiting">
            A call that cannot be undone, or that a policy asks about, waits here until someone decides.
          </Empty>
        }
      >
        {/* Oldest first, so that a new request does not slide in under a pointer that is about to approve. */}
        {(rows) =>
          [...groupBy(rows.toReversed(), ({ batch }) => batch)].map(([id, calls]) => (
            <Batch key={id} calls={calls} nameOf={nameOf} />
          ))
        }
      </List>
      <History
        query={all}
        columns={[
          {
            title: "Call",
            cell: (row) => (
              <RowTitle
                title={row.tool}
                note={<Chain links={[...row.chain, row.agent]} nameOf={nameOf} />}
                onClick={() => open(row)}
              />
            ),
          },
          { title: "Outcome", cell: ({ status }) => <Badge word={status} /> },
          { title: "By", cell: ({ decider }) => decider && <bdi>{nameOf(decider)}</bdi> },
          { title: "Asked", look: "end", cell: ({ createdAt }) => <Time at={createdAt} /> },
        ]}
      />
      {opened && (
        <Dialog title={opened.tool} onClose={() => open(undefined)}>
          <div className="stack">
            <Facts approval={opened} nameOf={nameOf} />
          </div>
        </Dialog>
      )}
    </ReviewPage>
  );
}

function Facts({ approval, nameOf, children }: Shown & { children?: ReactNode }): ReactNode {
  const { chain, agent, rule, reason, person, run_id, voices, preapprovals, audience } = approval;
  const maySeeRun = [useIsOwner(), useMe().id === person].includes(true);
  return (
    <>
      <dl className="facts">
        <dt>Asked by</dt>
        <dd>
          <Chain
            links={[...chain, agent]}
            nameOf={(link) => (link === `person:${person}` ? `${nameOf(link)} (${person})` : nameOf(link))}
          />
          {maySeeRun && (
            <>
              {" · "}
              <a href={`#/runs/${run_id}`}>Open the run</a>
            </>
          )}
        </dd>
        {audience && <dt>Answer seen by</dt>}
        {audience && <dd>{audience === chain[0] ? "only the one who asked" : <bdi>{nameOf(audience)}</bdi>}</dd>}
        <dt>Rule</dt>
        <dd>
          <bdi>{rule.text}</bdi>
        </dd>
        {voices.length > 0 && <dt>Has read the words of</dt>}
        {voices.length > 0 && <dd>{voices.map(nameOf).join(", ")}</dd>}
        {preapprovals.length > 0 && <dt>Pre-approved with</dt>}
        {preapprovals.length > 0 && <dd>{preapprovals.join(", ")}</dd>}
        {reason && <dt>Denied for</dt>}
        {reason && <dd dir="auto">{reason}</dd>}
      </dl>
      {children ?? <Arguments {...approval} />}
    </>
  );
}

const Arguments = ({ lines, account }: Approval): ReactNode => (
  <>
    <CardBody card={{ lines }} />
    {account && <p className="muted">Account: {account}</p>}
  </>
);

/** Calls that were held together. */
function Batch({ calls, nameOf }: { calls: Approval[]; nameOf: Shown["nameOf"] }): ReactNode {
  const [first] = calls;
  if (!first) return null;
  const { approver, waitsFor, person, createdAt, expiresAt } = first;
  const name = calls.length > 1 ? `${calls.length} calls` : first.tool;
  const mine = calls.filter(({ canDecide }) => canDecide);
  const next = waitsFor.includes("requester") ? person : approver;
  return (
    <section className="panel stack pending" aria-label={name}>
      <header className="row wrap">
        <h2 className="grow">{name}</h2>
        <small>
          <Time at={createdAt} /> · expires <Time at={expiresAt} />
        </small>
      </header>
      <Facts approval={first} nameOf={nameOf}>
        {calls.length > 1 ? <EachCall calls={calls} /> : undefined}
      </Facts>
      {mine.length > 0 ? (
        <Decide calls={mine} all={calls.length > 1} />
      ) : (
        <p className="muted">Waiting for {next ? <bdi>{nameOf(next)}</bdi> : "an owner"} to decide.</p>
      )}
    </section>
  );
}

const EachCall = ({ calls }: { calls: Approval[] }): ReactNode => (
  <Table
    rows={calls}
    keyOf={byId}
    columns={[
      {
        title: "Call",
        cell: ({ tool, title, rule }) => (
          <RowTitle title={tool} note={rule.text === calls[0]?.rule.text ? title : rule.text} />
        ),
      },
      { title: "Arguments", cell: (call) => <Arguments {...call} /> },
      { title: "", look: "end", cell: (call) => call.canDecide && <Decide calls={[call]} /> },
    ]}
  />
);

/** It names the calls that are on the page, so that none is approved unseen. */
function Decide({ calls, all = false }: { calls: Approval[]; all?: boolean }): ReactNode {
  const [first] = calls;
  const [denying, setDenying] = useState(false);
  const draft = useDraft({ reason: "" });
  const decide = (decision: object, said: string): Promise<string> =>
    write("POST", `/approvals/batches/${first?.batch}/decide`, { ...decision, only: calls.map(byId) }).then(() => said);
  const which = all ? " all" : "";
  return (
    <div className="row">
      <Button icon={Check} look="primary" action={() => decide({ approved: true }, "Approved.")}>
        {`${first?.waitsFor.includes("requester") ? "Confirm" : "Approve"}${which}`}
      </Button>
      <Button look="danger" onClick={() => setDenying(true)}>
        {`Deny${which}`}
      </Button>
      {denying && (
        <FormDialog
          title={`Deny ${all ? "all" : first?.tool}`}
          verb="Deny"
          draft={draft}
          save={() => decide({ approved: false, ...draft.changes }, "Denied.")}
          onClose={() => setDenying(false)}
        >
          <TextField
            label="Reason"
            hint="Optional. The agent reads it, and can try another way."
            {...draft.bind("reason")}
          />
        </FormDialog>
      )}
    </div>
  );
}
