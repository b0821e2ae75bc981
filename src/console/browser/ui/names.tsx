import { Fragment, type ReactNode, use } from "react";
import { Names, useNames } from "../data/team.ts";
import type { Option } from "./fields.tsx";
import { isolated, nameOfPolicy, withNames } from "./naming.ts";

/** What the server wrote, with names for the ids that it made up. */
export const Named = ({ text }: { text?: string | null }): ReactNode => withNames(use(Names), text ?? "");

export const PolicyName = ({ id }: { id: string }): ReactNode => nameOfPolicy(use(Names), id) ?? id;

/** A string with `isolated` names, each of which can then be clipped at its own end. */
export const Parts = ({ text }: { text: string }): ReactNode =>
  text.split(/[\u2068\u2069]/).map((part, index) => (index % 2 ? <bdi key={index}>{part}</bdi> : part));

/** For a select that offers things of several kinds. */
export const labelled = (kind: string, options: Option[]): Option[] =>
  options.map(([value, name]) => [value, `${kind}: ${isolated(name)}`]);

export function Name({ of, between = ", " }: { of: string | string[]; between?: string }): ReactNode {
  const nameOf = useNames();
  return [of].flat().map((link, index) => (
    <Fragment key={index}>
      {index > 0 && between}
      <bdi className="name">{nameOf(link)}</bdi>
    </Fragment>
  ));
}

export const Agents = ({ ids }: { ids: string[] }): ReactNode =>
  ids.includes("*") ? "every agent" : ids.length === 0 ? "no agent" : <Name of={ids.map((id) => `agent:${id}`)} />;
