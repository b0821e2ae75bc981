import type { ReactNode } from "react";
import type { Profile } from "../../../../agents/profile.ts";
import { useDraft } from "../../data/draft.ts";
import { useAll } from "../../data/query.ts";
import { optionsOf, useAgents, useDepartments, usePeople } from "../../data/team.ts";
import { Check, LinesField, type Option, SelectField } from "../../ui/fields.tsx";
import { FormDialog } from "../../ui/form.tsx";
import { isolated } from "../../ui/names.tsx";
import type { Column } from "./grid-group.tsx";

export const isPersonal = ({ id, person }: Profile): boolean => Boolean(person) && id !== "griffin";

export const labelled = (kind: string, options: Option[]): Option[] =>
  options.map(([value, name]) => [value, `${kind}: ${isolated(name)}`]);

/** Anyone who could ask an agent. */
export function useCallers(): Option[] {
  const peers = useAll<{ user: string }>("/peers", "peers").data ?? [];
  return [
    ["owner", "Owners"],
    ["team", "Any member"],
    ["scheduler", "Scheduled jobs"],
    ["ops", "Alert triage"],
    ...labelled("Department", optionsOf(useDepartments().data, "department:")),
    ...optionsOf(usePeople().data, "team:"),
    ...labelled("Agent", optionsOf(useAgents().data?.filter((agent) => !isPersonal(agent)))),
    ...peers.map(({ user }): Option => [`peer:${user}`, `Peer: ${user}`]),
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
