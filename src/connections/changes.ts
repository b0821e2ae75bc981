import { changesOf, type FieldChange } from "../audit/changes.ts";
import { printJson, sortKeys } from "../text/json.ts";
import { catalogOf } from "./catalog.ts";
import type { Definition } from "./schemas.ts";
import type { Connection } from "./sealing.ts";

/** The settings that Deputy applies by itself, and that a server never hears of. */
const OWN_SETTINGS = ["effects", "trustAnnotations", "timeoutSeconds"];
const AUDITED = [...OWN_SETTINGS, "login", "tools"];

type Settings = Pick<Connection, "definition" | "credentials">;

/** For the audit. A glob or a trusted label can class many tools at once, so each that it moves is named. */
export function changesTo(
  before: Settings | undefined,
  after: Connection,
  reserved: ReadonlySet<string>,
): FieldChange[] {
  function outline({ definition, credentials }: Partial<Settings> = {}): object {
    const { tools } = catalogOf(after.id, definition ?? {}, after.listing, reserved);
    return {
      ...definition,
      ...credentials,
      tools: Object.fromEntries(tools.map(({ name, effect }) => [name, effect])),
    };
  }
  return changesOf(outline(before), outline(after), AUDITED);
}

export const changesOnRemoval = ({ definition, credentials }: Settings): FieldChange[] =>
  changesOf({ ...definition, ...credentials }, undefined, AUDITED);

/** Whether something differs, and all of it is Deputy's own business. Such a change needs no server. */
export function changesOnlyOwnSettings(before: Settings, after: Settings): boolean {
  const print = ({ definition, credentials }: Settings, own: boolean): string => {
    const part: Definition = Object.fromEntries(
      Object.entries(definition).filter(([field]) => OWN_SETTINGS.includes(field) === own),
    );
    return printJson(sortKeys([part, own || credentials]));
  };
  return print(before, false) === print(after, false) && print(before, true) !== print(after, true);
}
