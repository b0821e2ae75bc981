import { Plus } from "lucide-react";
import type { ReactNode } from "react";
import type { Own } from "../../../../api/records.ts";
import type { Card } from "../../../../outbox/card.ts";
import type { ToolPolicy } from "../../../../policy/policy.ts";
import { toast } from "../../data/action.ts";
import { write } from "../../data/api.ts";
import { useDraft } from "../../data/draft.ts";
import { patched } from "../../data/patch.ts";
import { useGet } from "../../data/query.ts";
import { useMe } from "../../data/team.ts";
import { Button } from "../../ui/button.tsx";
import { CardBody } from "../../ui/card.tsx";
import { EditorPage } from "../../ui/editor.tsx";
import { SelectField, TextField, TimeZoneField } from "../../ui/fields.tsx";
import { FormDialog, RemoveButton } from "../../ui/form.tsx";
import { Badge } from "../../ui/marks.tsx";
import { Page, Panel } from "../../ui/page.tsx";
import { Loaded } from "../../ui/states.tsx";
import { RESTRICTIONS, RuleFields } from "../policies/form.tsx";
import { Applies } from "../policies/policies.tsx";
import { Lessons } from "./lessons.tsx";
import { MyLogins } from "./logins.tsx";

/** It judges every tool. */
const AREA_MS = 30_000;

export const MyArea = (): ReactNode => (
  <Page lead="What your agent knows of you, and what binds it.">
    <MyLogins />
    <Lessons />
    <Panel>
      <Loaded query={useGet<Card>("/me/area", AREA_MS)}>{({ lines }) => <CardBody card={{ lines }} />}</Loaded>
    </Panel>
    <OwnAgent />
  </Page>
);

const toFields = ({ instructions, person }: Own): Pick<Own, "instructions"> & Pick<Own["person"], "timezone"> => ({
  instructions,
  timezone: person.timezone,
});

function OwnAgent(): ReactNode {
  const restrictions = useGet<Own>("/me").data?.restrictions;
  const lead =
    useMe().agent === "griffin"
      ? "Griffin is shared, so these instructions and restrictions apply to everyone who uses it."
      : "You can instruct it and restrict it. Only an owner can widen it.";
  return (
    <EditorPage path="/me" toFields={toFields}>
      {({ bind }) => (
        <Panel title="My agent" lead={lead}>
          <TextField label="Instructions" rows={4} {...bind("instructions")} />
          <TimeZoneField placeholder="The company's" {...bind("timezone")} />
          {restrictions?.map((policy) => (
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
            <Button icon={Plus} opens={<NewRestriction />}>
              Add a restriction
            </Button>
          </div>
        </Panel>
      )}
    </EditorPage>
  );
}

function NewRestriction(): ReactNode {
  const rule = useDraft<Pick<ToolPolicy, "tools" | "when" | "reason"> & { effect: string }>({
    effect: "ask",
    tools: [],
    reason: "",
  });
  async function save(): Promise<void> {
    const { warnings = [] } = await write<{ warnings?: string[] }>("POST", "/me/restrictions", patched({}, rule.value));
    toast(["Saved.", ...warnings].join(" "), warnings.length > 0 ? "warn" : "good");
  }
  return (
    <FormDialog title="Restrict my agent" draft={rule} save={save}>
      <SelectField label="Effect" options={RESTRICTIONS} {...rule.bind("effect")} />
      <RuleFields bind={rule.bind} />
    </FormDialog>
  );
}
