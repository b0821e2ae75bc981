import type { ReactNode } from "react";
import type { Limits } from "../../../../policy/limits.ts";
import type { ToolPolicy } from "../../../../policy/policy.ts";
import type { Draft } from "../../data/draft.ts";
import { useOptions } from "../../data/team.ts";
import { EditorDialog } from "../../ui/editor.tsx";
import { LinesField, type Option, OptionalField, ParsedField, SelectField, TextField } from "../../ui/fields.tsx";
import { labelled } from "../../ui/names.tsx";
import { NUMBER } from "../../ui/notations.ts";

export const LIMITS: Option<keyof Limits>[] = [
  ["steps", "Steps in a run"],
  ["identicalCalls", "Identical calls"],
  ["depth", "Levels of delegation"],
  ["children", "Children at once"],
  ["treeTokens", "Tokens in a run tree"],
  ["dailyTokens", "Tokens a day"],
  ["treeUsd", "Dollars in a run tree"],
  ["dailyUsd", "Dollars a day"],
  ["monthlyUsd", "Dollars a month"],
  ["companyMonthlyUsd", "Dollars a month, company-wide"],
];

type LimitsDraft = Draft<{ limits?: Partial<Limits> }>;

export const LimitFields = ({ bind, placeholder }: Pick<LimitsDraft, "bind"> & { placeholder?: string }): ReactNode => (
  <div className="columns">
    {LIMITS.map(([name, label]) => (
      <ParsedField key={name} as={NUMBER} label={label} placeholder={placeholder} {...bind(`limits.${name}`)} />
    ))}
  </div>
);

export const RESTRICTIONS: Option[] = [
  ["ask", "Ask for approval"],
  ["deny", "Refuse the call"],
];

export const RuleFields = ({ bind }: Pick<Draft<Pick<ToolPolicy, "tools" | "when" | "reason">>, "bind">): ReactNode => (
  <>
    <LinesField
      label="Tools"
      hint="A name, a glob such as gitlab_merge* or an effect such as gitlab:write on each line."
      code
      required
      rows={2}
      {...bind("tools")}
    />
    <OptionalField
      label="Only when"
      hint="Optional. A condition in CEL; has(args.x) guards an optional argument."
      code
      placeholder="args.amount > 500"
      {...bind("when")}
    />
    <TextField label="Reason" hint="Whoever is stopped reads this." required {...bind("reason")} />
  </>
);

/** The form holds the fields of both kinds of policy, so that trying another effect loses nothing. */
type Fields = Omit<ToolPolicy, "effect"> & { effect: string; limits?: Partial<Limits> };

function toRecord({ limits = {}, approver, ...rule }: Fields): object {
  const { id, scope, effect, addedBy } = rule;
  return effect === "limits" ? { id, scope, limits, addedBy } : { ...rule, ...(effect === "ask" && { approver }) };
}

export function PolicyEditor({ id, title = "New policy" }: { id?: string; title?: string }): ReactNode {
  const people = useOptions("person");
  const scopes: Option[] = [
    ["company", "The whole company"],
    ...labelled("Department", useOptions("department", "department:")),
    ...labelled("Person", useOptions("person", "person:")),
    ...labelled("Agent", useOptions("agent", "agent:")),
  ];
  return (
    <EditorDialog<Fields>
      title={title}
      path="/policies"
      id={id}
      blank={{ scope: "company", effect: "ask" }}
      toFields={(policy: Fields) => (policy.limits ? { ...policy, effect: "limits" } : policy)}
      toRecord={toRecord}
      removal="What it restricts will be allowed again."
    >
      {({ bind, value: { effect }, isNew }) => (
        <>
          <div className="columns">
            <TextField label="Id" code required placeholder="release-freeze" disabled={!isNew} {...bind("id")} />
            <SelectField label="Binds" options={scopes} {...bind("scope")} />
            <SelectField label="Effect" options={[...RESTRICTIONS, ["limits", "Lower a limit"]]} {...bind("effect")} />
            {effect === "ask" && (
              <SelectField label="Approver" none="The owners" options={people} {...bind("approver")} />
            )}
          </div>
          {effect === "limits" ? <LimitFields bind={bind} placeholder="Unchanged" /> : <RuleFields bind={bind} />}
        </>
      )}
    </EditorDialog>
  );
}
