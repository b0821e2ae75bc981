import type { ReactNode } from "react";
import { useDraft } from "../../data/draft.ts";
import { optionsOf, useMe, useMyAgents, useOptions } from "../../data/team.ts";
import { Check, LinesField, type Option, SelectField } from "../../ui/fields.tsx";
import { FormDialog } from "../../ui/form.tsx";
import { labelled } from "../../ui/names.tsx";
import type { Column } from "./grid-group.tsx";

/** Anyone who could ask an agent. An agent that is someone's own asks as that person. */
export function useCallers(): Option[] {
  const { agent: own } = useMe();
  const shared = useMyAgents().data?.filter(({ id }) => id !== own || id === "griffin");
  return [
    ["owner", "Owners"],
    ["team", "Any member"],
    ["scheduler", "Scheduled jobs"],
    ["ops", "Alert triage"],
    ...labelled("Department", useOptions("department", "department:")),
    ...useOptions("person", "team:"),
    ...labelled("Agent", optionsOf(shared)),
    ...useOptions("peer", "peer:"),
  ];
}

export function useCallerNames(): (caller: string) => string {
  const names = new Map(useCallers());
  return (caller) => names.get(caller) ?? caller;
}

export function AddCaller({ taken, add }: { taken: string[]; add: (caller: string) => void }): ReactNode {
  const options = useCallers().filter(([name]) => name !== "owner" && !taken.includes(name));
  const draft = useDraft({ caller: options[0]?.[0] ?? "" });
  return (
    <FormDialog title="Add a caller" verb="Add" save={async () => add(draft.value.caller)}>
      <SelectField
        label="Caller"
        hint="They may then talk to the agent, with no tools until you tick some. A person's row wins over their department's, and that over the team's."
        required
        options={options}
        {...draft.bind("caller")}
      />
    </FormDialog>
  );
}

export function EditPatterns({ column: { name, allowed, set, drop } }: { column: Column }): ReactNode {
  const { value, bind } = useDraft({ lines: [allowed].flat(), dropped: false });
  const apply = async (): Promise<void> =>
    value.dropped ? drop?.() : set(value.lines.join() === "*" ? "*" : value.lines);
  return (
    <FormDialog title={`Tools of ${name}`} verb="Apply" save={apply}>
      <LinesField
        label="Names, globs and effects"
        hint="One on each line, such as gitlab_get_*. A lone * is every tool."
        code
        rows={10}
        {...bind("lines")}
      />
      {drop && <Check label="Remove this caller" {...bind("dropped")} />}
    </FormDialog>
  );
}
