import { Fragment, type ReactNode } from "react";
import { useNames } from "../data/team.ts";
import type { Option } from "./fields.tsx";

/** For a name inside a string. One that reads from right to left would turn the words around it. */
export const isolated = (name: string): string => `\u2068${name}\u2069`;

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
