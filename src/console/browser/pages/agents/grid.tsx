import { Pencil, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Profile } from "../../../../agents/profile.ts";
import type { ToolRecord } from "../../../../api/records.ts";
import type { Matchable } from "../../../../authority/matching.ts";
import type { Draft } from "../../data/draft.ts";
import { Button } from "../../ui/button.tsx";
import { confirmed, show } from "../../ui/dialog.tsx";
import { found, SearchBox } from "../../ui/fields.tsx";
import { Panel } from "../../ui/page.tsx";
import { AddCaller, EditPatterns, useCallerNames } from "./callers.tsx";
import { type Column, Group, Tick } from "./grid-group.tsx";
import { type Allowed, adding, coverOf, removing } from "./patterns.ts";

const MAX_COLUMNS = 12;

const maySpellOut = (patterns: string): Promise<boolean> =>
  confirmed(
    `${patterns} will be replaced by the names of the tools that it covers today. Tools that come later will not be included.`,
    "Replace",
  );

/** Tools down the side, and across the top the agent itself and then each of its callers. */
export function Grid({
  tools,
  value,
  set,
}: { tools: ToolRecord[] } & Pick<Draft<Profile>, "value" | "set">): ReactNode {
  const [search, setSearch] = useState("");
  const [callerSearch, setCallerSearch] = useState("");
  const [replaced] = useState(new Map<string, Allowed>());
  const nameOf = useCallerNames();
  const all = tools.map((tool) => ({ ...tool, connected: !tool.builtIn }));

  function toColumn(column: Omit<Column, "cover" | "add" | "remove">): Column {
    async function remove(removed: Matchable[]): Promise<void> {
      const { allowed, spelledOut } = removing(column.allowed, removed, all);
      if (spelledOut.length === 0 || (await maySpellOut(spelledOut.join(" and ")))) column.set(allowed);
    }
    return {
      ...column,
      remove,
      cover: coverOf(column.allowed),
      add: (more) => column.set(adding(column.allowed, more)),
    };
  }

  const agent = toColumn({
    id: "",
    name: "This agent",
    allowed: value.allTools ? "*" : value.tools,
    set: (allowed) => set(allowed === "*" ? { allTools: true } : { allTools: false, tools: allowed }),
  });
  const rows = Object.entries(value.callers).filter(([id]) => id !== "owner");
  const setRow = (id: string, allowed: Allowed): void =>
    set({ callers: { ...value.callers, [id]: { tools: allowed } } });
  const dropRow = (id: string): void =>
    set({ callers: Object.fromEntries(Object.entries(value.callers).filter(([other]) => other !== id)) });
  const callers = rows
    .filter(([id]) => found(callerSearch, nameOf(id)))
    .slice(-MAX_COLUMNS)
    .map(([id, row]) =>
      toColumn({ id, name: nameOf(id), allowed: row.tools, set: (next) => setRow(id, next), drop: () => dropRow(id) }),
    );
  const columns = [agent, ...callers];

  /** Unticking brings back the list that the tick replaced, globs and all, if there was one. */
  async function toggleEvery(column: Column): Promise<void> {
    const before = replaced.get(column.id);
    if (column.allowed !== "*") {
      replaced.set(column.id, column.allowed);
      column.set("*");
    } else if (before || (await maySpellOut("“Every tool”"))) {
      column.set(before ?? all.filter(agent.cover).map(({ name }) => name));
    }
  }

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
          <SearchBox label="Find a caller" value={callerSearch} onChange={setCallerSearch} />
        )}
        <span className="grow" />
        <Button icon={Plus} opens={<AddCaller taken={Object.keys(value.callers)} add={(id) => setRow(id, [])} />}>
          Add a caller
        </Button>
      </div>
      <div className="grid">
        <table>
          <thead>
            <tr>
              <th scope="col">Tool</th>
              {columns.map((column) => (
                <th key={column.id} scope="col">
                  <button
                    type="button"
                    className="link"
                    name={column.id ? `callers.${column.id}` : "tools"}
                    title={column.name}
                    aria-label={`Edit ${column.name}`}
                    onClick={() => show(<EditPatterns column={column} />)}
                  >
                    <bdi className="clipped">{column.name}</bdi>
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
                  key={column.id}
                  label={`Every tool for ${column.name}`}
                  on={column.allowed === "*"}
                  onChange={() => void toggleEvery(column)}
                />
              ))}
            </tr>
          </tbody>
          {[...groups].map(([connection, members]) => (
            <Group key={connection} {...{ connection, agent, columns }} tools={members} searching={search !== ""} />
          ))}
        </table>
        {groups.size === 0 && <p className="muted">No tool has that in its name.</p>}
      </div>
      <small>A grey tick comes from a pattern, such as gitlab_* or gitlab:read. A column's name opens its list.</small>
    </Panel>
  );
}
