import { ChevronDown, ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { ToolRecord } from "../../../../api/records.ts";
import type { Matchable } from "../../../../authority/matching.ts";
import { PAGE_SIZE } from "../../data/query.ts";
import { Badge } from "../../ui/marks.tsx";
import type { Allowed } from "./patterns.ts";

const MAX_OPEN_AT_FIRST = 20;

/** The agent's own tools, or one caller's row. */
export interface Column {
  id: string;
  name: string;
  allowed: Allowed;
  cover: (tool: Matchable) => string | undefined;
  set: (allowed: Allowed) => void;
  /** Removes the row. */
  drop?: () => void;
  add: (patterns: string[]) => void;
  remove: (tools: Matchable[]) => Promise<void>;
}

interface TickProps {
  label: string;
  on: boolean;
  partly?: boolean;
  /** The glob that ticks it. */
  by?: string;
  onChange: (on: boolean) => void;
}

export function Tick({ label, on, partly = false, by, onChange }: TickProps): ReactNode {
  return (
    <td className={by && "by-glob"}>
      <label title={by && `Covered by ${by}`}>
        <input
          type="checkbox"
          aria-label={label}
          checked={on}
          ref={(box) => {
            if (box) box.indeterminate = partly;
          }}
          onChange={() => onChange(!on)}
        />
      </label>
    </td>
  );
}

interface Props {
  /** Empty for the built-in tools. */
  connection: string;
  tools: ToolRecord[];
  agent: Column;
  columns: Column[];
  /** `tools` is then only part of the group. */
  searching: boolean;
}

export function Group({ connection, tools, agent, columns, searching }: Props): ReactNode {
  const held = tools.filter(agent.cover).length;
  const [opened, setOpened] = useState(held > 0 && tools.length <= MAX_OPEN_AT_FIRST);
  const open = opened || searching;
  const [limit, setLimit] = useState(PAGE_SIZE);
  const title = connection || "Built in";
  const whole = connection && !searching ? [`${connection}_*`] : tools.map(({ name }) => name);

  /** In each column, one tick for several tools. Ticking it adds `patterns`. */
  const ticksFor = (label: string, some: ToolRecord[], patterns: string[]): ReactNode[] =>
    columns.map((column) => {
      const count = some.filter(column.cover).length;
      const on = count === some.length;
      const onChange = (): void => (on ? void column.remove(some) : column.add(patterns));
      return (
        <Tick
          key={column.id}
          label={`${label} for ${column.name}`}
          on={on}
          partly={count > 0 && !on}
          onChange={onChange}
        />
      );
    });

  return (
    <tbody>
      <tr className="group">
        <th scope="rowgroup">
          <button type="button" className="link" aria-expanded={open} onClick={() => setOpened(!opened)}>
            {open ? <ChevronDown /> : <ChevronRight />}
            {title}
            <small>
              {held} of {tools.length}
            </small>
          </button>
        </th>
        {ticksFor(`All ${title} tools`, tools, whole)}
      </tr>
      {connection &&
        !searching &&
        [...Map.groupBy(tools, ({ effect }) => effect)].map(([effect, alike]) => (
          <tr key={effect}>
            <th scope="row">
              <span className="mono">
                {connection}:{effect}
              </span>{" "}
              <span className="muted">{alike.length} now, and any that come later</span>
            </th>
            {ticksFor(`${connection}:${effect}`, alike, [`${connection}:${effect}`])}
          </tr>
        ))}
      {open &&
        tools.slice(0, limit).map((tool) => (
          <tr key={tool.name} className={agent.cover(tool) ? undefined : "lacking"}>
            <th scope="row" title={tool.description}>
              <span className="mono">{tool.name}</span> {tool.effect !== "read" && <Badge word={tool.effect} />}{" "}
              {tool.scope === "owner-in-private" && <Badge word="owners only" />}
            </th>
            {columns.map((column) => {
              const cover = column.cover(tool);
              const onChange = (on: boolean): void => (on ? column.add([tool.name]) : void column.remove([tool]));
              return (
                <Tick
                  key={column.id}
                  label={`${tool.name} for ${column.name}`}
                  on={cover !== undefined}
                  by={cover === tool.name ? undefined : cover}
                  onChange={onChange}
                />
              );
            })}
          </tr>
        ))}
      {open && tools.length > limit && (
        <tr>
          <th colSpan={columns.length + 1}>
            <button type="button" className="link more" onClick={() => setLimit(limit + PAGE_SIZE)}>
              Show more of {title}
            </button>
          </th>
        </tr>
      )}
    </tbody>
  );
}
