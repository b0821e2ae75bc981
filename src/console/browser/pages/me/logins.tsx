import { type ReactNode, useState } from "react";
import type { Way } from "../../../../decisions/kinds/sign-in.ts";
import type { LoginStatus } from "../../../../logins/logins.ts";
import { request, write } from "../../data/api.ts";
import { LIVE_MS, useGet, usePaged } from "../../data/query.ts";
import { useParam } from "../../data/route.ts";
import { useNames } from "../../data/team.ts";
import { Button } from "../../ui/button.tsx";
import { TextField } from "../../ui/fields.tsx";
import { FormDialog, RemoveButton } from "../../ui/form.tsx";
import { List } from "../../ui/list.tsx";
import { Badge, Time } from "../../ui/marks.tsx";
import { Panel } from "../../ui/page.tsx";
import { RowTitle } from "../../ui/table.tsx";

const STATES = {
  connected: ["active", "connected"],
  lost: ["failed", "must sign in again"],
  none: ["", "not connected"],
} as const;

const State = ({ status }: Pick<LoginStatus, "status">): ReactNode => (
  <Badge word={STATES[status][0]}>{STATES[status][1]}</Badge>
);

const connected = ({ connection, account }: LoginStatus): string =>
  `Connected to ${connection}${account ? ` as ${account}` : ""}.`;

const finish = (address: string): Promise<string> =>
  write<LoginStatus>("POST", "/me/logins", { address }).then(connected);

/** A person's own logins. The page that a sign-in ends on leads here, with its code in `finish`. */
export function MyLogins(): ReactNode {
  const logins = useGet<{ logins: LoginStatus[] }>("/me/logins", LIVE_MS).data?.logins ?? [];
  const ticket = useParam("finish");
  const [way, setWay] = useState<Way>();
  if (logins.length === 0 && !ticket.value) return null;
  const isDone = logins.some(({ connection, status }) => connection === way?.connection && status === "connected");
  return (
    <Panel title="My logins" lead="These services are called with the account that you sign in with.">
      {logins.map(({ connection, login, status, account }) => (
        <div key={connection} className="row wrap">
          <div className="grow">
            <RowTitle title={login === "shared" ? `${connection} (shared by everyone)` : connection} note={account} />
          </div>
          <State status={status} />
          {status !== "connected" && (
            <Button look="primary" action={() => request<Way>("POST", `/me/logins/${connection}/begin`).then(setWay)}>
              Connect
            </Button>
          )}
          {status !== "none" && (
            <RemoveButton
              verb="Disconnect"
              path={`/me/logins/${connection}`}
              confirm="Deputy forgets and revokes this login."
              onDone={() => setWay(undefined)}
            />
          )}
        </div>
      ))}
      {way && !isDone && <SignInDialog way={way} onClose={() => setWay(undefined)} />}
      {ticket.value && (
        <FormDialog
          title="Finish signing in"
          verb="Finish"
          save={() => finish(ticket.value)}
          onClose={() => ticket.onChange("")}
        >
          <p>
            Go on only if you have just signed in to the service yourself. Deputy will then use that account for you.
          </p>
        </FormDialog>
      )}
    </Panel>
  );
}

/** What is typed is no draft, so that a secret goes with the dialog. */
function SignInDialog({ way: { connection, link, token }, onClose }: { way: Way; onClose: () => void }): ReactNode {
  const [text, setText] = useState("");
  const save = (): Promise<string> =>
    /^\s*(https?:|login-)/.test(text)
      ? finish(text)
      : write<LoginStatus>("PUT", `/me/logins/${connection}`, { token: text }).then(connected);
  return (
    <FormDialog title={`Connect ${connection}`} verb="Connect" save={save} onClose={onClose}>
      {link && (
        <a className="button primary" href={link} target="_blank" rel="noreferrer">
          Sign in at {new URL(link).host}
        </a>
      )}
      <TextField
        label={link ? "Address or token" : "Token"}
        hint={`${link ? "If the last page does not load, paste its address. Or paste a token that you made at the service." : "Make one at the service."} It is stored encrypted, and never shown again.`}
        placeholder={link ? undefined : token}
        code
        required
        value={text}
        onChange={setText}
      />
    </FormDialog>
  );
}

/** For owners: who has signed in to a connection. */
export function WhoIsConnected({ id }: { id: string }): ReactNode {
  const query = usePaged<LoginStatus>(`/connections/${id}/logins`, "logins", LIVE_MS);
  const nameOf = useNames();
  return (
    <Panel
      title="Who is connected"
      lead={
        <>
          Sign in with <code>/connect {id}</code> or under <a href="#/me">My area</a>.
        </>
      }
    >
      <List
        query={query}
        empty={<p className="muted">Nobody yet.</p>}
        keyOf={({ person = "" }) => person}
        columns={[
          { title: "Person", cell: ({ person = "", account }) => <RowTitle title={nameOf(person)} note={account} /> },
          { title: "Status", cell: ({ status }) => <State status={status} /> },
          { title: "Since", look: "narrow", cell: ({ createdAt }) => createdAt && <Time at={createdAt} /> },
        ]}
      />
    </Panel>
  );
}
