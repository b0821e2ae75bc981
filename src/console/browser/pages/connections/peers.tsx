import { Plus, Waypoints } from "lucide-react";
import { type ReactNode, useState } from "react";
import { write } from "../../data/api.ts";
import { useDraft } from "../../data/draft.ts";
import { usePaged } from "../../data/query.ts";
import { useAgents } from "../../data/team.ts";
import { Button } from "../../ui/button.tsx";
import { Dialog } from "../../ui/dialog.tsx";
import { TextField } from "../../ui/fields.tsx";
import { FormDialog, RemoveButton } from "../../ui/form.tsx";
import { List } from "../../ui/list.tsx";
import { Avatar, Chips, Secret, Time } from "../../ui/marks.tsx";
import { Page } from "../../ui/page.tsx";
import { Empty, Notice } from "../../ui/states.tsx";
import { RowTitle } from "../../ui/table.tsx";
import { OUTSIDE } from "./connections.tsx";

export function Peers(): ReactNode {
  const [adding, setAdding] = useState(false);
  const [issued, setIssued] = useState<{ user: string; token: string }>();
  const draft = useDraft({ user: "" });
  const agents = useAgents().data ?? [];
  const issue = (path: string, body?: object): Promise<void> =>
    write<typeof issued>("POST", path, body).then(setIssued);

  function Reach({ user }: { user: string }): ReactNode {
    const ids = agents.filter(({ callers }) => `peer:${user}` in callers).map(({ id }) => id);
    return ids.length > 0 ? <Chips items={ids} max={4} /> : <span className="muted">No agent yet</span>;
  }

  return (
    <Page
      {...OUTSIDE}
      actions={
        <Button icon={Plus} look="primary" onClick={() => setAdding(true)}>
          New peer
        </Button>
      }
    >
      <List
        query={usePaged<{ user: string; createdAt: string }>("/peers", "peers")}
        empty={
          <Empty icon={Waypoints} title="No peers yet">
            A peer is an outside agent, such as a colleague's coding assistant, that hands work to your agents over MCP.
          </Empty>
        }
        keyOf={({ user }) => user}
        columns={[
          {
            title: "Peer",
            cell: ({ user }) => <RowTitle title={user} note={`peer:${user}`} lead={<Avatar agent name={user} />} />,
          },
          { title: "May call", cell: Reach },
          { title: "Added", cell: ({ createdAt }) => <Time at={createdAt} /> },
          {
            title: "",
            look: "end",
            cell: ({ user }) => (
              <div className="row">
                <Button
                  confirm={`The token that ${user} has now will stop working.`}
                  action={() => issue(`/peers/${user}/rotate`)}
                >
                  New token
                </Button>
                <RemoveButton
                  path={`/peers/${user}`}
                  confirm={`This removes ${user} with its rows, tasks and files.`}
                />
              </div>
            ),
          },
        ]}
      />
      {adding && (
        <FormDialog
          title="New peer"
          verb="Create"
          draft={draft}
          save={() => issue("/peers", draft.value)}
          onClose={() => setAdding(false)}
        >
          <TextField label="Name" code required hint="Lower-case letters, digits and dashes." {...draft.bind("user")} />
        </FormDialog>
      )}
      {issued && !adding && (
        <Dialog title={`The token of ${issued.user}`} onClose={() => setIssued(undefined)}>
          <div className="stack">
            <Notice tone="warn">Copy it now. It is not shown again.</Notice>
            <Secret text={issued.token} />
            <p>
              It is the bearer token for <code>{new URL("mcp", location.href).href}</code>. Next, add{" "}
              <code>peer:{issued.user}</code> as a caller of an <a href="#/agents">agent</a>.
            </p>
          </div>
        </Dialog>
      )}
    </Page>
  );
}
