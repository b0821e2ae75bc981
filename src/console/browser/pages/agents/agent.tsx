import { MessageSquare, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import type { Profile } from "../../../../agents/profile.ts";
import type { ToolRecord } from "../../../../api/records.ts";
import { write } from "../../data/api.ts";
import type { Editor } from "../../data/editor.ts";
import { type Query, useGet } from "../../data/query.ts";
import { go } from "../../data/route.ts";
import { useTools } from "../../data/team.ts";
import { Button } from "../../ui/button.tsx";
import { EditorPage } from "../../ui/editor.tsx";
import { SelectField, TextField } from "../../ui/fields.tsx";
import { whole } from "../../ui/format.ts";
import { Page, Panel } from "../../ui/page.tsx";
import { Loaded, Notice } from "../../ui/states.tsx";
import { chatWith } from "../chat/send.ts";
import { DOMAIN_HINT } from "./create.tsx";
import { Grid } from "./grid.tsx";
import type { Allowed } from "./patterns.ts";
import { Preview } from "./preview.tsx";

const MAX_INSTRUCTIONS = 20_000;
const REFRESH_MS = 10_000;
const PROVIDERS = [
  ["", "Default"],
  ["claude", "Claude"],
  ["openai", "OpenAI or compatible"],
  ["cursor", "Cursor"],
] as const;

export function AgentPage({ id }: { id: string }): ReactNode {
  const query = useGet<Profile>(`/agents/${id}`, REFRESH_MS);
  const tools = useTools();
  const agent = query.data;
  const remove = (): Promise<void> => write("DELETE", `/agents/${id}`).then(() => go("/agents"));
  return (
    <Page
      title={agent?.label ?? id}
      lead={<code>{id}</code>}
      back={{ href: "#/agents", label: "Agents" }}
      actions={
        agent && (
          <>
            {!agent.person && (
              <Button icon={Trash2} look="danger" action={remove} confirm={`This deletes ${id} and stops its work.`}>
                Delete
              </Button>
            )}
            <Button icon={MessageSquare} action={() => chatWith(id).then(() => go("/chat"))}>
              Chat
            </Button>
          </>
        )
      }
    >
      <EditorPage<Profile> path="/agents" id={id}>
        {(editor) => <Fields draft={editor} tools={tools} />}
      </EditorPage>
    </Page>
  );
}

function Fields({ draft, tools }: { draft: Editor<Profile>; tools: Query<ToolRecord[]> }): ReactNode {
  const { value } = draft;
  const agent = draft.base.record;
  const rows = Object.entries(value.callers).flatMap(([name, row]) =>
    row && name !== "owner" ? [[name, row.tools] as const] : [],
  );
  const setRow = (name: string, allowed: Allowed | null): void =>
    draft.bind(`callers.${name}`).onChange(allowed && { tools: allowed });
  const setOwn = (allowed: Allowed): void =>
    draft.set(allowed === "*" ? { allTools: true } : { allTools: false, tools: allowed });

  return (
    <>
      {agent.warnings && agent.warnings.length > 0 && <Notice tone="warn">{agent.warnings.join(" ")}</Notice>}
      <Panel>
        <div className="columns">
          <TextField label="Name" required {...draft.bind("label")} />
          <SelectField<string> label="Provider" options={PROVIDERS} {...draft.bind("provider")} />
          <TextField label="Model" code placeholder="Default" {...draft.bind("model")} />
        </div>
        <TextField label="Domain" hint={DOMAIN_HINT} {...draft.bind("domain")} />
        <TextField
          label="Instructions"
          rows={5}
          hint={`${whole(value.instructions.length)} of ${whole(MAX_INSTRUCTIONS)} characters`}
          {...draft.bind("instructions")}
        />
      </Panel>
      <Loaded query={tools}>
        {(all) => (
          <>
            <Grid tools={all} own={value.allTools ? "*" : value.tools} rows={rows} setOwn={setOwn} setRow={setRow} />
            <Preview agent={agent} unsaved={draft.dirty} />
          </>
        )}
      </Loaded>
    </>
  );
}
