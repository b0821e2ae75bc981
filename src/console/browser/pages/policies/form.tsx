import type { ReactNode } from "react";
import type { Limits } from "../../../../policy/limits.ts";
import type { Policy } from "../../../../policy/policy.ts";
import { write } from "../../data/api.ts";
import { type Draft, useDraft } from "../../data/draft.ts";
import { optionsOf, useAgents, useDepartments, usePeople } from "../../data/team.ts";
import { filled, LinesField, type Option, SelectField, TextField } from "../../ui/fields.tsx";
import { FormDialog, RemoveButton } from "../../ui/form.tsx";
import { labelled } from "../agents/callers.tsx";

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

/** Reads limits as they were typed, and leaves out the blank ones. */
export function toLimits(typed: Record<string, number | string | undefined>): Record<string, number | string> {
  const given = Object.entries(typed).flatMap(([name, value = ""]) => {
    const plain = String(value).replace(/[$,\s]/g, "");
    // What is no number goes as it is, so that the server names it.
    return plain === "" ? [] : [[name, Number.isFinite(Number(plain)) ? Number(plain) : plain]];
  });
  return Object.fromEntries(given);
}

export const RESTRICTIONS: Option[] = [
  ["ask", "Ask for approval"],
  ["deny", "Refuse the call"],
];

export const NO_RULE = { effect: "ask", tools: [] as string[], when: "", reason: "" };

export const toRule = ({ effect, tools, when, reason }: typeof NO_RULE): object => ({
  effect,
  reason,
  tools: filled(tools),
  when: when.trim() || undefined,
});

export const RuleFields = ({ bind }: Pick<Draft<typeof NO_RULE>, "bind">): ReactNode => (
  <>
    <LinesField
      label="Tools"
      hint="A name, a glob or an effect such as gitlab:write on each line."
      code
      required
      rows={2}
      placeholder="gitlab_merge*"
      {...bind("tools")}
    />
    <TextField
      label="Only when"
      hint="Optional. A condition in CEL; has(args.x) guards an optional argument."
      code
      placeholder="args.amount > 500"
      {...bind("when")}
    />
    <TextField label="Reason" hint="Whoever is stopped reads this." required {...bind("reason")} />
  </>
);

export function PolicyForm({ policy, onClose }: { policy?: Policy; onClose: () => void }): ReactNode {
  const limits: Record<string, number | string | undefined> = {};
  const blank = { ...NO_RULE, id: "", scope: "company", approver: "", limits };
  const draft = useDraft<typeof blank>({
    ...blank,
    ...policy,
    ...(policy && "limits" in policy && { effect: "limits" }),
  });
  const { id, scope, effect, approver } = draft.value;
  const people = usePeople().data;
  const scopes: Option[] = [
    ["company", "The whole company"],
    ...labelled("Department", optionsOf(useDepartments().data, "department:")),
    ...labelled("Person", optionsOf(people, "person:")),
    ...labelled("Agent", optionsOf(useAgents().data, "agent:")),
  ];

  async function save(): Promise<string> {
    const rule =
      effect === "limits"
        ? { limits: toLimits(draft.value.limits) }
        : { ...toRule(draft.value), approver: (effect === "ask" && approver) || undefined };
    await (policy
      ? write("PUT", `/policies/${id}`, { id, scope, ...rule })
      : write("POST", "/policies", { id, scope, ...rule }));
    return "Saved.";
  }

  const aside = policy && (
    <RemoveButton path={`/policies/${id}`} confirm={`What ${id} restricts will be allowed again.`} onDone={onClose} />
  );
  return (
    <FormDialog title={policy?.id ?? "New policy"} {...{ draft, save, onClose, aside }}>
      <div className="columns">
        <TextField
          label="Id"
          code
          required
          placeholder="release-freeze"
          disabled={Boolean(policy)}
          {...draft.bind("id")}
        />
        <SelectField label="Binds" options={scopes} {...draft.bind("scope")} />
        <SelectField
          label="Effect"
          options={[...RESTRICTIONS, ["limits", "Lower a limit"]]}
          {...draft.bind("effect")}
        />
        {effect === "ask" && (
          <SelectField
            label="Approver"
            options={[["", "The owners"], ...optionsOf(people)]}
            {...draft.bind("approver")}
          />
        )}
      </div>
      {effect === "limits" ? (
        <div className="columns">
          {LIMITS.map(([name, label]) => (
            <TextField
              key={name}
              label={label}
              placeholder="Unchanged"
              value={String(draft.value.limits[name] ?? "")}
              onChange={(text) => draft.set({ limits: { ...draft.value.limits, [name]: text } })}
            />
          ))}
        </div>
      ) : (
        <RuleFields bind={draft.bind} />
      )}
    </FormDialog>
  );
}
