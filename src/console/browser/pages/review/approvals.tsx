import { Check, CheckCheck } from "lucide-react";
import type { ReactNode } from "react";
import type { ApprovalRecord as Approval } from "../../../../reports/approvals.ts";
import type { WaitingBatch } from "../../../waiting.ts";
import { write } from "../../data/api.ts";
import { LIVE_MS, useGet, usePaged } from "../../data/query.ts";
import { useMe } from "../../data/team.ts";
import { Button } from "../../ui/button.tsx";
import { CardBody } from "../../ui/card.tsx";
import { Dialog } from "../../ui/dialog.tsx";
import { History, List } from "../../ui/list.tsx";
import { Time } from "../../ui/marks.tsx";
import { Name, Named } from "../../ui/names.tsx";
import { Facts, Page, Panel } from "../../ui/page.tsx";
import { Empty } from "../../ui/states.tsx";
import { RowTitle, Table } from "../../ui/table.tsx";
import { Decided, Outcome } from "../runs/outcome.tsx";
import { AskFor, Choice } from "./cards.tsx";

export function Approvals(): ReactNode {
  return (
    <Page>
      <List
        query={useGet<WaitingBatch[]>("/console/batches", LIVE_MS)}
        empty={
          <Empty icon={CheckCheck} title="Nothing is waiting">
            A call that cannot be undone, or that a policy asks about, waits here until someone decides.
          </Empty>
        }
      >
        {(batches) => batches.map((batch) => <Batch key={batch.id} {...batch} />)}
      </List>
      <History
        query={usePaged<Approval>("/approvals", "approvals")}
        columns={[
          {
            title: "Call",
            cell: (call) => <RowTitle title={call.tool} note={<Asker {...call} />} opens={<Details {...call} />} />,
          },
          { title: "Outcome", look: "narrow", cell: ({ outcome }) => <Outcome of={outcome} /> },
          { title: "Decision", cell: (call) => <Decided {...call} /> },
          { title: "Asked", look: "end", cell: ({ createdAt }) => <Time at={createdAt} /> },
        ]}
      />
    </Page>
  );
}

const Details = (call: Approval): ReactNode => (
  <Dialog title={call.tool}>
    <div className="stack">
      <About {...call} />
      <Arguments {...call} />
    </div>
  </Dialog>
);

const Asker = ({ chain, agent }: Approval): ReactNode => (
  <span dir="ltr">
    <Name of={[...chain, `agent:${agent}`]} between=" → " />
  </span>
);

function About(call: Approval): ReactNode {
  const { chain, rule, person, run_id, voices, audience } = call;
  const me = useMe();
  const maySeeRun = me.role === "owner" || me.id === person;
  return (
    <Facts
      items={{
        "Asked by": <Asker {...call} />,
        "Answer seen by": audience && (audience === chain[0] ? "only the one who asked" : <Name of={audience} />),
        "Has read the words of": voices.length > 0 && <Name of={voices} />,
        Rule: (
          <bdi>
            <Named text={rule.text} />
          </bdi>
        ),
        Run: maySeeRun && <a href={`#/runs/${run_id}`}>Open the run</a>,
      }}
    />
  );
}

const Arguments = ({ lines, account }: Approval): ReactNode => (
  <>
    <CardBody card={{ lines, verbatim: true }} />
    {account && <p className="muted">Account: {account}</p>}
  </>
);

/** Calls that were held together. Those that are decided keep their rows, so that no other takes their place. */
function Batch({ calls, script, offers }: WaitingBatch): ReactNode {
  const mine = calls.filter(({ canDecide }) => canDecide);
  const first = mine[0] ?? calls.find(({ status }) => status === "pending");
  if (!first) return null;
  const { waitsFor, chain, createdAt, expiresAt } = first;
  const several = calls.length > 1;
  return (
    <Panel
      pending
      title={several ? `${calls.length} calls` : first.tool}
      lead={
        <>
          Asked <Time at={createdAt} /> · expires <Time at={expiresAt} />
        </>
      }
    >
      <About {...first} />
      {several ? <EachCall calls={calls} rule={first.rule.text} /> : <Arguments {...first} />}
      {script.length > 0 && <CardBody card={{ lines: script, verbatim: true }} />}
      {mine.length > 0 ? (
        <div className="row wrap">
          <Decide calls={mine} all={several} />
          {offers.map((choice) => (
            <Choice key={choice.action} {...choice} />
          ))}
        </div>
      ) : (
        <p className="muted">
          Waiting for <Name of={waitsFor.includes("requester") ? chain.slice(0, 1) : waitsFor} between=" and " />.
        </p>
      )}
    </Panel>
  );
}

const EachCall = ({ calls, rule }: { calls: Approval[]; rule: string }): ReactNode => (
  <Table
    rows={calls}
    columns={[
      {
        title: "Call",
        cell: (call) => (
          <div className="stack tight">
            <RowTitle title={call.tool} note={call.rule.text === rule ? call.title : <Named text={call.rule.text} />} />
            <Arguments {...call} />
          </div>
        ),
      },
      {
        title: "",
        look: "end",
        cell: (call) => (call.canDecide ? <Decide calls={[call]} /> : <Outcome of={call.outcome} />),
      },
    ]}
  />
);

/** It names the calls that are on the page, so that none is approved unseen. */
const decide = (calls: Approval[], decision: object): Promise<unknown> =>
  write("POST", `/approvals/batches/${calls[0]?.batch}/decide`, { ...decision, only: calls.map(({ id }) => id) });

function Decide({ calls, all }: { calls: Approval[]; all?: boolean }): ReactNode {
  const which = all ? " all" : "";
  const deny = (reason?: string): Promise<string> => decide(calls, { approved: false, reason }).then(() => "Denied.");
  const hint = "Optional. The agent reads it, and can try another way.";
  return (
    <div className="row">
      <Button icon={Check} look="primary" action={() => decide(calls, { approved: true }).then(() => "Approved.")}>
        {`${calls[0]?.waitsFor.includes("requester") ? "Confirm" : "Approve"}${which}`}
      </Button>
      <Button
        look="danger"
        opens={
          <AskFor title={`Deny ${all ? "all" : calls[0]?.tool}`} verb="Deny" label="Reason" hint={hint} save={deny} />
        }
      >
        {`Deny${which}`}
      </Button>
    </div>
  );
}
