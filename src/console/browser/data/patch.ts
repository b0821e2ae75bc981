// An edit is a JSON merge patch (RFC 7386): objects merge, anything else is replaced, and `null` removes.
import { isObject, objectOf, printJson } from "../../../text/json.ts";

export type Patch = Record<string, unknown>;

/** A field that was never filled in is the same as one that was filled in and emptied. */
const same = (a: unknown, b: unknown): boolean => printJson(a ?? "") === printJson(b ?? "");

export const isEmpty = (patch: Patch): boolean => Object.keys(patch).length === 0;

export function patchOf(before: object, after: object): Patch {
  const [from, to] = [objectOf(before), objectOf(after)];
  const changes = Object.keys({ ...from, ...to }).flatMap((name) => {
    const [old, next] = [from[name], to[name]];
    if (!isObject(old) || !isObject(next)) return same(old, next) ? [] : [[name, next ?? null]];
    const inner = patchOf(old, next);
    return isEmpty(inner) ? [] : [[name, inner]];
  });
  return Object.fromEntries(changes);
}

export function patched<T>(record: T, patch: object): T {
  const fields = new Map(Object.entries(objectOf(record)));
  for (const [name, value] of Object.entries(patch)) {
    if (value === null) fields.delete(name);
    else fields.set(name, isObject(value) ? patched(fields.get(name), value) : value);
  }
  return Object.fromEntries(fields) as T;
}

export interface Clash {
  path: string;
  mine: unknown;
  theirs: unknown;
}

/** The fields that two patches of one record set to different values. */
export function clashesOf(myPatch: Patch, theirPatch: Patch, prefix = ""): Clash[] {
  return Object.entries(myPatch).flatMap(([name, mine]) => {
    const theirs = theirPatch[name];
    if (isObject(mine) && isObject(theirs)) return clashesOf(mine, theirs, `${prefix}${name}.`);
    return theirs === undefined || same(mine, theirs) ? [] : [{ path: prefix + name, mine, theirs }];
  });
}
