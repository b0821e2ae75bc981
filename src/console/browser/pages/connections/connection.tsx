import { Pencil, Wrench } from "lucide-react";
import type { ReactNode } from "react";
import type { ConnectionRecord } from "../../../../connections/schemas.ts";
import { write } from "../../data/api.ts";
import { type Editor, useVersion } from "../../data/editor.ts";
import { go } from "../../data/route.ts";
import { Button } from "../../ui/button.tsx";
import { EditorPage } from "../../ui/editor.tsx";
import { Select } from "../../ui/fields.tsx";
import { RemoveButton } from "../../ui/form.tsx";
import { exactTime } from "../../ui/format.ts";
import { List } from "../../ui/list.tsx";
import { Badge } from "../../ui/marks.tsx";
import { Name } from "../../ui/names.tsx";
import { Page } from "../../ui/page.tsx";
import { Empty, Notice } from "../../ui/states.tsx";
import { RowTitle } from "../../ui/table.tsx";
import { WhoIsConnected } from "../me/logins.tsx";
import { ConnectionEditor } from "./form.tsx";

export const EFFECTS = ["read", "write", "irreversible"] as const;

export function addressOf({ url, command, args = [], openapi, baseUrl }: ConnectionRecord): string {
  const documentUrl = typeof openapi === "string" && /^https?:/i.test(openapi) ? openapi : "An OpenAPI document";
  return url ?? (command ? [command, ...args].join(" ") : (baseUrl ?? documentUrl));
}

async function test(path: string): Promise<string> {
  const { status } = await write<ConnectionRecord>("POST", `${path}/test`);
  if (!status.reachable) throw new Error("It does not answer.");
  return "It answers.";
}

export function ConnectionPage({ id }: { id: string }): ReactNode {
  const path = `/connections/${id}`;
  const connection = useVersion<ConnectionRecord>(path).data?.record;
  const actions = connection && (
    <>
      <RemoveButton path={path} confirm="Every agent loses its tools." onDone={() => go("/connections")} />
      <Button action={() => test(path)}>Test</Button>
      <Button icon={Pencil} opens={<ConnectionEditor id={id} />}>
        Edit
      </Button>
    </>
  );
  return (
    <Page title={id} lead={connection && <code>{addressOf(connection)}</code>} actions={actions}>
      {connection && <Status {...connection.status} />}
      {connection?.takesLogin && <WhoIsConnected id={id} />}
      <EditorPage path="/connections" id={id}>
        {ToolEffects}
      </EditorPage>
    </Page>
  );
}

function Status({ reachable, lastError, mustSignIn }: ConnectionRecord["status"]): ReactNode {
  return (
    <Notice tone={reachable ? (mustSignIn.length > 0 ? "warn" : "info") : "bad"}>
      {reachable ? "It answered when it was last used or tested." : "It is down."}
      {lastError && ` Last error, ${exactTime(lastError.at)}: ${lastError.text}`}
      {mustSignIn.length > 0 && (
        <p>
          Must sign in again: <Name of={mustSignIn} />.
        </p>
      )}
    </Notice>
  );
}

function ToolEffects({ value: { tools, effects }, changes, set }: Editor<ConnectionRecord>): ReactNode {
  // Accepting classes the tools that are listed now, and none that the server adds later.
  const labels = tools.flatMap(({ name, ifTrusted }) => (ifTrusted ? [[name, ifTrusted]] : []));
  const classAs = (classes: string[][]): void => set({ effects: { ...effects, ...Object.fromEntries(classes) } });
  return (
    <>
      <div className="row wrap">
        <span className="muted grow">
          <Badge word="irreversible" /> tools wait for a tap, unless a pre-approval covers them.
          {labels.length > 0 && ` Its server labels ${labels.length} of these as safer. Deputy cannot check that.`}
        </span>
        {labels.length > 0 && <Button onClick={() => classAs(labels)}>Accept the labels</Button>}
      </div>
      <List
        query={{ data: tools }}
        keyOf={({ name }) => name}
        search={{ label: "Find a tool", in: ({ name, description }) => [name, description] }}
        empty={<Empty icon={Wrench} title="It has no tools" />}
        columns={[
          { title: "Tool", cell: (tool) => <RowTitle title={tool.name} note={tool.description.slice(0, 240)} /> },
          {
            title: "",
            look: "end",
            cell: ({ ifTrusted }) => ifTrusted && <Badge word={ifTrusted}>{`labelled ${ifTrusted}`}</Badge>,
          },
          {
            title: "Effect",
            look: "narrow",
            cell: ({ name, effect }) => (
              <Select
                label={`Effect of ${name}`}
                name={`effects.${name}`}
                options={EFFECTS.map((word) => [word, word])}
                value={changes.effects?.[name] ?? effect}
                onChange={(next) => classAs([[name, next]])}
              />
            ),
          },
        ]}
      />
    </>
  );
}
