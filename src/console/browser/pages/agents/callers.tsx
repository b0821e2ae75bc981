import { type ReactNode, useState } from "react";
import { useAll } from "../../data/query.ts";
import { optionsOf, useAgents, useDepartments, usePeople } from "../../data/team.ts";
import { Button } from "../../ui/button.tsx";
import { Dialog } from "../../ui/dialog.tsx";
import { filled, LinesField, type Option, SelectField } from "../../ui/fields.tsx";
import type { Column } from "./grid-group.tsx";

export const labelled = (kind: string, options: Option[]): Option[] =>
  options.map(([value, name]) => [value, `${kind}: ${name}`]);

/** Everyone that a row can name. */
export function useCallers(): Option[] {
  const peers = useAll<{ user: string }>("/peers", "peers").data ?? [];
  const shared = useAgents().data?.filter(({ id, person }) => !person || id === "griffin");
  return [
    ["team", "Any member"],
    ["scheduler", "Scheduled jobs"],
    ["ops", "Alert triage"],
    ...labelled("Department", optionsOf(useDepartments().data, "department:")),
    ...labelled("Person", optionsOf(usePeople().data, "team:")),
    ...labelled("Agent", optionsOf(shared)),
    ...peers.map(({ user }): Option => [`peer:${user}`, `Peer: ${user}`]),
  ];
}

export function AddCaller({
  taken,
  add,
  onClose,
}: {
  taken: string[];
  add: (caller: string) => void;
  onClose: () => void;
}): ReactNode {
  const options = useCallers().filter(([name]) => !taken.includes(name));
  const [chosen = options[0]?.[0], choose] = useState<string>();
  function done(): void {
    if (chosen) add(chosen);
    onClose();
  }
  return (
    <Dialog title="Add a caller" onClose={onClose}>
      <SelectField
        label="Caller"
        hint="They may then talk to the agent, with no tools until you tick some. A person's row wins over their department's, and that over the team's."
        options={options}
        value={chosen}
        onChange={choose}
      />
      <footer className="row end">
        <Button look="primary" onClick={done}>
          Add
        </Button>
      </footer>
    </Dialog>
  );
}

export function EditPatterns({
  column,
  remove,
  onClose,
}: {
  column: Column;
  remove?: () => void;
  onClose: () => void;
}): ReactNode {
  const [lines, setLines] = useState([column.allowed].flat());
  const closing = (change: () => void) => (): void => {
    change();
    onClose();
  };
  const patterns = filled(lines);
  return (
    <Dialog title={`Tools of ${column.name}`} onClose={onClose}>
      <LinesField
        label="Names, globs and effects"
        hint="One on each line, such as gitlab_get_*. A lone * is every tool."
        code
        rows={10}
        value={lines}
        onChange={setLines}
      />
      <footer className="row">
        <span className="grow">
          {remove && (
            <Button look="danger" onClick={closing(remove)}>
              Remove this caller
            </Button>
          )}
        </span>
        <Button look="primary" onClick={closing(() => column.set(patterns.join() === "*" ? "*" : patterns))}>
          Apply
        </Button>
      </footer>
    </Dialog>
  );
}
