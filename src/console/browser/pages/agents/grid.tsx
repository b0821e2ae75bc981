import { Pencil, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { ToolRecord } from "../../../../api/records.ts";
import type { Matchable } from "../../../../authority/matching.ts";
import { Button } from "../../ui/button.tsx";
import { confirmed } from "../../ui/dialog.tsx";
import { found, SearchBox } from "../../ui/fields.tsx";
import { Panel } from "../../ui/page.tsx";
import { AddCaller, EditPatterns } from "./callers.tsx";
import { type Column, Group, Tick } from "./grid-group.tsx";
import { type Allowed, adding, coverOf, removing } from "./patterns.ts";

const MAX_COLUMNS = 12;

interface Props {
  tools: ToolRecord[];
  own: Allowed;
  rows: (readonly [caller: string, allowed: Allowed])[];
  setOwn: (allowed: Allowed) => void;
  setRow: (caller: string, allowed: Allowed | null) => void;
}

/** Tools down the side, and across the top the agent itself and then each of its callers. */
export function Grid({ tools, own, rows, setOwn, setRow }: Props): ReactNode {
  const [search, setSearch] = useState("");
  const [callerSearch, setCallerSearch] = useState("");
  const [addingCaller, setAddingCaller] = useState(false);
  const [edited, setEdited] = useState<string>();
  const [replaced] = useState(new Map<string, Allowed>());
  const all = tools.map((tool) => ({ ...tool, connected: !tool.builtIn }));

  function toColumn(name: string, allowed: Allowed, set: (allowed: Allowed) => void): Column {
    async function remove(removed: Matchable[]): Promise<void> {
      const { allowed: left, spelledOut } = removing(allowed, removed, all);
      const question = `${spelledOut.join(" and ")} will be replaced by the other tools that it covers today. Tools that come later will not be included.`;
      if (spelledOut.length === 0 || (await confirmed(question, "Replace"))) set(left);
    }
    return { name, allowed, set, remove, cover: coverOf(allowed), add: (patterns) => set(adding(allowed, patterns)) };
  }

  const agent = toColumn("this agent", own, setOwn);

  /** Unticking brings back the list that the tick replaced, globs and all. */
  function setEvery({ name, allowed, set }: Column, on: boolean): void {
    if (on) replaced.set(name, allowed);
    set(on ? "*" : (replaced.get(name) ?? all.filter(agent.cover).map((tool) => tool.name)));
  }

  const shownRows = rows.filter(([name]) => found(callerSearch, name)).slice(-MAX_COLUMNS);
  const columns = [agent, ...shownRows.map(([name, allowed]) => toColumn(name, allowed, (next) => setRow(name, next)))];
  const editing = columns.find(({ name }) => name === edited);
  const groups = Map.groupBy(
    all.filter(({ name }) => found(search, name)),
    ({ name, builtIn }) => (builtIn ? "" : name.slice(0, name.indexOf("_"))),
  );

  return (
    <Panel
      title="Tools and callers"
      lead="A caller gets a tool only if both the agent and the caller have it. Owners get all that the agent has."
    >
      <div className="row wrap">
        <SearchBox label="Find a tool" value={search} onChange={setSearch} />
        {rows.length > MAX_COLUMNS && (
          <SearchBox label={`Find among ${rows.length} callers`} value={callerSearch} onChange={setCallerSearch} />
        )}
        <span className="grow" />
        <Button icon={Plus} onClick={() => setAddingCaller(true)}>
          Add a caller
        </Button>
      </div>
      <div className="grid">
        <table>
          <thead>
            <tr>
              <th scope="col">Tool</th>
              {columns.map(({ name }) => (
                <th key={name} scope="col">
                  <button type="button" className="link" aria-label={`Edit ${name}`} onClick={() => setEdited(name)}>
                    {name === agent.name ? "This agent" : name}
                    <Pencil />
                  </button>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            <tr>
              <th scope="row">
                Every tool <span className="muted">now and later</span>
              </th>
              {columns.map((column) => (
                <Tick
                  key={column.name}
                  label={`Every tool for ${column.name}`}
                  on={column.allowed === "*"}
                  onChange={(on) => setEvery(column, on)}
                />
              ))}
            </tr>
          </tbody>
          {[...groups].map(([connection, members]) => (
            <Group
              key={connection}
              connection={connection}
              tools={members}
              agent={agent}
              columns={columns}
              searching={search !== ""}
            />
          ))}
        </table>
        {groups.size === 0 && <p className="muted">No tool has that in its name.</p>}
      </div>
      <small>
        A grey tick comes from a pattern, such as gitlab_* or gitlab:read. A column's name opens its list as it is
        written.
      </small>
      {addingCaller && (
        <AddCaller
          taken={rows.map(([name]) => name)}
          add={(name) => setRow(name, [])}
          onClose={() => setAddingCaller(false)}
        />
      )}
      {editing && (
        <EditPatterns
          column={editing}
          remove={editing === agent ? undefined : () => setRow(editing.name, null)}
          onClose={() => setEdited(undefined)}
        />
      )}
    </Panel>
  );
}
