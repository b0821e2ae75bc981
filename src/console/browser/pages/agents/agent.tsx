import { MessageSquare } from "lucide-react";
import type { ReactNode } from "react";
import type { Profile } from "../../../../agents/profile.ts";
import { useVersion } from "../../data/editor.ts";
import { go } from "../../data/route.ts";
import { useTools } from "../../data/team.ts";
import { Button } from "../../ui/button.tsx";
import { EditorPage } from "../../ui/editor.tsx";
import { OptionalField, SelectField, TextField } from "../../ui/fields.tsx";
import { RemoveButton } from "../../ui/form.tsx";
import { Page, Panel } from "../../ui/page.tsx";
import { Loaded } from "../../ui/states.tsx";
import { chatWith } from "../chat/send.ts";
import { DOMAIN_HINT } from "./create.tsx";
import { Grid } from "./grid.tsx";
import { Preview } from "./preview.tsx";

const PROVIDERS = [
  ["claude", "Claude"],
  ["openai", "OpenAI or compatible"],
  ["cursor", "Cursor"],
] as const;

export function AgentPage({ id }: { id: string }): ReactNode {
  const agent = useVersion<Profile>(`/agents/${id}`).data?.record;
  const tools = useTools();
  const actions = agent && (
    <>
      {!agent.person && (
        <RemoveButton path={`/agents/${id}`} confirm="This deletes the agent." onDone={() => go("/agents")} />
      )}
      <Button icon={MessageSquare} action={() => chatWith(id).then(() => go("/chat"))}>
        Chat
      </Button>
    </>
  );
  return (
    <Page
      title={agent?.label ?? "Agent"}
      lead={
        agent &&
        (!agent.person || id === "griffin") && (
          <>
            In chat: <code>/agent {id}</code>
          </>
        )
      }
      actions={actions}
    >
      <EditorPage<Profile> path="/agents" id={id}>
        {({ bind, ...editor }) => (
          <>
            <Panel>
              <div className="columns">
                <TextField label="Name" required {...bind("label")} />
                <SelectField<string> label="Provider" none="Default" options={PROVIDERS} {...bind("provider")} />
                <OptionalField label="Model" code placeholder="Default" {...bind("model")} />
              </div>
              <TextField label="Domain" hint={DOMAIN_HINT} {...bind("domain")} />
              <TextField label="Instructions" rows={5} {...bind("instructions")} />
            </Panel>
            <Loaded query={tools}>{(all) => <Grid tools={all} {...editor} />}</Loaded>
            <Preview agent={editor.base.record} unsaved={editor.dirty} />
          </>
        )}
      </EditorPage>
    </Page>
  );
}
