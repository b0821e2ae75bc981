// Notes and skills are reviewed in one way: each is its writer's own until an owner shares it.
import { Check } from "lucide-react";
import type { ReactNode } from "react";
import type { Note } from "../../../../api/records.ts";
import { revealed } from "../../../../text/invisible.ts";
import { ifStill, write } from "../../data/api.ts";
import { LIVE_MS, usePaged } from "../../data/query.ts";
import { useMe, useNames } from "../../data/team.ts";
import { Button } from "../../ui/button.tsx";
import { History, List } from "../../ui/list.tsx";
import { Badge, Time } from "../../ui/marks.tsx";
import { Agents, Name } from "../../ui/names.tsx";
import { isolated } from "../../ui/naming.ts";
import { Panel } from "../../ui/page.tsx";
import { RowTitle } from "../../ui/table.tsx";

type Reviewed = Pick<Note, "writer" | "revision" | "status" | "updatedAt">;

interface Props<T> {
  path: string;
  plural: string;
  describe: (record: T) => { id: string; title: string; text: string; agents: string[] };
  empty: ReactNode;
  Editor: (props: { id: string }) => ReactNode;
}

export function SharedTexts<T extends Reviewed>({ path, plural, describe, empty, Editor }: Props<T>): ReactNode {
  const waiting = usePaged<T>(`${path}?status=pending`, plural, LIVE_MS);
  const keyOf = (record: T): string => describe(record).id;
  const [me, nameOf] = [useMe(), useNames()];

  /** A verdict is on what was shown: not on a newer text, nor over another owner's. */
  async function review(record: T, approved: boolean): Promise<string> {
    const its = `${path}/${keyOf(record)}`;
    await write("POST", `${its}/review`, { approved }, await ifStill(its, record));
    return approved ? "Shared." : "Not shared.";
  }

  function onceUnshared({ writer }: T): string {
    if (!writer || writer === `person:${me.id}`) return "Nobody else's agent will use it. You can share it again.";
    return `Only ${isolated(nameOf(writer))} will keep it. It leaves this list, and you cannot share it again.`;
  }

  function panelOf(record: T): ReactNode {
    const { id, title, text, agents } = describe(record);
    const lead = (
      <>
        From <Name of={record.writer ?? "someone who has left"} />, for <Agents ids={agents} /> ·{" "}
        <Time at={record.updatedAt} />
      </>
    );
    return (
      <Panel key={id} pending title={revealed(title)} lead={lead}>
        <p className="prose result" dir="auto" tabIndex={0}>
          {revealed(text)}
        </p>
        <div className="row">
          <Button icon={Check} look="primary" action={() => review(record, true)}>
            Approve
          </Button>
          <Button opens={<Editor id={id} />}>Edit</Button>
          <Button look="danger" action={() => review(record, false)}>
            Deny
          </Button>
        </div>
      </Panel>
    );
  }

  return (
    <>
      {/* A text that is rewritten while it is read counts as a new row, whose buttons wait a moment. */}
      <List query={waiting} keyOf={(record) => `${keyOf(record)} ${record.revision}`} empty={empty}>
        {(rows) => rows.toReversed().map(panelOf)}
      </List>
      <History
        query={usePaged<T>(path, plural)}
        keyOf={keyOf}
        columns={[
          {
            title: "Title",
            cell: (row) => <RowTitle title={describe(row).title} opens={<Editor id={keyOf(row)} />} />,
          },
          { title: "For", cell: (row) => <Agents ids={describe(row).agents} /> },
          { title: "Status", cell: ({ status }) => <Badge word={status === "approved" ? "shared" : "not shared"} /> },
          { title: "Changed", cell: ({ updatedAt }) => <Time at={updatedAt} /> },
          {
            title: "",
            look: "end",
            cell: (row) =>
              row.status === "approved" ? (
                <Button confirm={onceUnshared(row)} action={() => review(row, false)}>
                  Stop sharing
                </Button>
              ) : (
                <Button action={() => review(row, true)}>Share</Button>
              ),
          },
        ]}
      />
    </>
  );
}
