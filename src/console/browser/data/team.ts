import { createContext, useContext, useMemo } from "react";
import type { Profile } from "../../../agents/profile.ts";
import type { ToolRecord } from "../../../api/records.ts";
import type { Person } from "../../../people/person.ts";
import type { Option } from "../ui/fields.tsx";
import { type Query, useAll } from "./query.ts";

export const Me = createContext<Person>({ id: "", name: "", role: "member" });

export const useMe = (): Person => useContext(Me);
export const useIsOwner = (): boolean => useMe().role === "owner";

/** Tools can number thousands, and seldom change. */
const TOOLS_MS = 30_000;

// Only owners may list these.
export const usePeople = (): Query<Person[]> => useAll("/people", "people");
export const useTools = (): Query<ToolRecord[]> => useAll("/tools", "tools", TOOLS_MS);

const byLabel = ([, a]: Option, [, b]: Option): number => a.localeCompare(b);

/** By link, such as `person:ann`. The server gives those that the viewer may know. */
export const Names = createContext<Record<string, string>>({});

/** For a link that has no name, by its kind. Someone who has left is still told apart by their id. */
const UNNAMED: Record<string, (id: string) => string> = {
  ops: () => "The ops room",
  scheduler: () => "The scheduler",
  owners: () => "an owner",
  stranger: () => "someone not on the team",
  job: () => "A job",
  script: () => "One script",
  peer: (id) => `The peer ${id}`,
  telegram: () => "a Telegram group",
  slack: () => "a Slack channel",
};

/** Returns a function that names a link, such as `agent:griffin` or `job:digest`, or a person's bare id. */
export function useNames(): (link: string) => string {
  const names = useContext(Names);
  return (link) => {
    const [kind = "", id = kind] = link.split(":");
    const unnamed = Object.hasOwn(UNNAMED, kind) ? UNNAMED[kind]?.(id) : undefined;
    return names[link.includes(":") ? link : `person:${link}`] ?? unnamed ?? id;
  };
}

/** Everything of one kind, as the options of a select. A value is an id, with `prefix` before it. */
export function useOptions(kind: "person" | "agent" | "department" | "peer" | "job", prefix = ""): Option[] {
  const names = useContext(Names);
  return useMemo(
    () =>
      Object.entries(names)
        .filter(([link]) => link.startsWith(`${kind}:`))
        .map(([link, name]): Option => [prefix + link.slice(kind.length + 1), name])
        .sort(byLabel),
    [names, kind, prefix],
  );
}

/** The agents that the person may talk to. */
export const useMyAgents = (): Query<Pick<Profile, "id" | "label" | "domain">[]> => useAll("/console/agents", "agents");

export const optionsOf = (agents: Pick<Profile, "id" | "label">[] = []): Option[] =>
  agents.map(({ id, label }): Option => [id, label]).sort(byLabel);
