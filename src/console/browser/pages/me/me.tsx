import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Own } from "../../../../api/records.ts";
import type { Card } from "../../../../outbox/card.ts";
import { write } from "../../data/api.ts";
import { useDraft } from "../../data/draft.ts";
import { useGet } from "../../data/query.ts";
import { Button } from "../../ui/button.tsx";
import { CardBody } from "../../ui/card.tsx";
import { SelectField, TextField, TimeZoneField } from "../../ui/fields.tsx";
import { FormDialog, PageForm, RemoveButton } from "../../ui/form.tsx";
import { Badge } from "../../ui/marks.tsx";
import { Page, Panel } from "../../ui/page.tsx";
import { Loaded } from "../../ui/states.tsx";
import { RESTRICTIONS, RuleFields } from "../policies/form.tsx";
import { Applies } from "../policies/policies.tsx";
import { Lessons } from "./lessons.tsx";
import { MyLogins } from "./logins.tsx";

export const MyArea = (): ReactNode => (
  <Page title="My area" lead="What your agent knows of you, and what binds it.">
    <MyLogins />
    <Lessons />
    <Panel>
      <Loaded query={useGet<Card>("/me/area")}>{({ lines }) => <CardBody card={{ lines }} />}</Loaded>
    </Panel>
    <Loaded query={useGet<Own>("/me")}>{(own) => <OwnAgent {...own} />}</Loaded>
  </Page>
);

function OwnAgent({ person, instructions, restrictions }: Own): ReactNode {
  const draft = useDraft({ instructions, timezone: person.timezone ?? "" });
  const rule = useDraft({ effect: "ask", tools: [] as string[], reason: "" });
  const [adding, setAdding] = useState(false);
  const save = (): Promise<string> =>
    write("PATCH", "/me", { ...draft.changes, timezone: draft.value.timezone || null }).then(() => {
      draft.form.reset(draft.value);
      return "Saved.";
    });
  const restrict = (): Promise<string> => write("POST", "/me/restrictions", rule.value).then(() => "Saved.");
  return (
    <>
      <PageForm draft={draft} save={save}>
        <Panel title="My agent" lead={`You can instruct ${person.agent} and restrict it. Only an owner can widen it.`}>
          <TextField label="Instructions" rows={4} {...draft.bind("instructions")} />
          <TimeZoneField placeholder="The company's" {...draft.bind("timezone")} />
          {restrictions.map((policy) => (
            <div key={policy.id} className="row">
              <Badge word={"effect" in policy ? policy.effect : "limit"} />
              <div className="grow">
                <Applies policy={policy} />
              </div>
              <RemoveButton
                path={`/me/restrictions/${policy.id}`}
                confirm="Your agent will be able to do this again."
              />
            </div>
          ))}
          <div>
            <Button icon={Plus} onClick={() => setAdding(true)}>
              Add a restriction
            </Button>
          </div>
        </Panel>
      </PageForm>
      {adding && (
        <FormDialog title="Restrict my agent" draft={rule} save={restrict} onClose={() => setAdding(false)}>
          <SelectField label="Effect" options={RESTRICTIONS} {...rule.bind("effect")} />
          <RuleFields bind={rule.bind} />
        </FormDialog>
      )}
    </>
  );
}
