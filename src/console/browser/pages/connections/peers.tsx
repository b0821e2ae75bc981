import { Waypoints } from "lucide-react";
import type { ReactNode } from "react";
import { write } from "../../data/api.ts";
import { useDraft } from "../../data/draft.ts";
import { usePaged } from "../../data/query.ts";
import { Button, NewButton } from "../../ui/button.tsx";
import { TextField } from "../../ui/fields.tsx";
import { FormDialog, RemoveButton } from "../../ui/form.tsx";
import { List } from "../../ui/list.tsx";
import { Avatar, showSecrets, Time } from "../../ui/marks.tsx";
import { Agents } from "../../ui/names.tsx";
import { Page } from "../../ui/page.tsx";
import { Empty } from "../../ui/states.tsx";
import { RowTitle } from "../../ui/table.tsx";

type Peer = { user: string; agents: string[]; createdAt: string };

async function issue(path: string, body?: object): Promise<void> {
  const { user, token } = await write<{ user: string; token: string }>("POST", path, body);
  const use = `It is the bearer token for ${new URL("mcp", location.href).href}. Next, add ${user} as a caller of an agent.`;
  showSecrets(`The token of ${user}`, [token], `Copy it now: it is not shown again. ${use}`);
}

function NewPeer(): ReactNode {
  const draft = useDraft({ user: "" });
  return (
    <FormDialog title="New peer" verb="Create" draft={draft} save={() => issue("/peers", draft.value)}>
      <TextField label="Name" code required hint="Lower-case letters, digits and dashes." {...draft.bind("user")} />
    </FormDialog>
  );
}

const Controls = ({ user }: Peer): ReactNode => (
  <div className="row">
    <Button confirm="Its present token will stop working." action={() => issue(`/peers/${user}/rotate`)}>
      New token
    </Button>
    <RemoveButton path={`/peers/${user}`} confirm={`This removes ${user} with its rows, tasks and files.`} />
  </div>
);

export function Peers(): ReactNode {
  return (
    <Page actions={<NewButton label="New peer" opens={<NewPeer />} />}>
      <List
        query={usePaged<Peer>("/peers", "peers")}
        keyOf={({ user }) => user}
        empty={
          <Empty icon={Waypoints} title="No peers yet">
            A peer is an outside agent, such as a colleague's coding assistant, that hands work to your agents over MCP.
          </Empty>
        }
        columns={[
          { title: "Peer", cell: ({ user }) => <RowTitle title={user} lead={<Avatar agent name={user} />} /> },
          { title: "May call", cell: ({ agents }) => <Agents ids={agents} /> },
          { title: "Added", cell: ({ createdAt }) => <Time at={createdAt} /> },
          { title: "", look: "end", cell: Controls },
        ]}
      />
    </Page>
  );
}
