import { createContext, useContext } from "react";
import type { Profile } from "../../../agents/profile.ts";
import type { ToolRecord } from "../../../api/records.ts";
import type { Department } from "../../../company/departments.ts";
import type { Person } from "../../../people/person.ts";
import type { Option } from "../ui/fields.tsx";
import { type Query, useAll } from "./query.ts";

export const Me = createContext<Person>({ id: "", name: "", role: "member" });

export const useMe = (): Person => useContext(Me);
export const useIsOwner = (): boolean => useMe().role === "owner";

/** Tools can number thousands, and seldom change. */
const TOOLS_MS = 30_000;

/** Only owners may list these. For a member they stay unloaded. */
function useOwners<T>(plural: string, everyMs?: number): Query<T[]> {
  return useAll<T>(useIsOwner() ? `/${plural}` : undefined, plural, everyMs);
}

export const usePeople = (): Query<Person[]> => useOwners("people");
export const useAgents = (): Query<Profile[]> => useOwners("agents");
export const useTools = (): Query<ToolRecord[]> => useOwners("tools", TOOLS_MS);
export const useDepartments = (): Query<Department[]> => useOwners("departments");

/** Records as the options of a select, by name. */
export function optionsOf(
  records: ({ id: string } & ({ name: string } | { label: string }))[] = [],
  prefix = "",
): Option[] {
  return records
    .map((record): Option => [prefix + record.id, "name" in record ? record.name : record.label])
    .sort(([, a], [, b]) => a.localeCompare(b));
}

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

/** The agents that the person may talk to. */
export const useMyAgents = (): Query<Pick<Profile, "id" | "label" | "domain">[]> => useAll("/console/agents", "agents");
