import type { ToolCall } from "../model.ts";

/** A piece of a streamed call, as loosely as compatible servers write it. */
export interface CallFragment {
  index?: number | null;
  id?: string | null;
  function?: { name?: string | null; arguments?: string | object | null } | null;
}

interface OpenCall extends ToolCall {
  index: CallFragment["index"];
}

/**
 * Servers leave `index` out or always send 0, repeat the name, send a new id with every fragment or none at all, and
 * send arguments as an object. So no one field says which call a fragment belongs to.
 */
export function joinFragments(fragments: CallFragment[]): ToolCall[] {
  const calls: OpenCall[] = [];
  for (const fragment of fragments) {
    const written = fragment.function?.arguments ?? "";
    const piece: OpenCall = {
      index: fragment.index,
      id: fragment.id ?? "",
      name: fragment.function?.name ?? "",
      arguments: typeof written === "string" ? written : JSON.stringify(written),
    };
    const call = callContinuedBy(piece, calls);
    if (call) {
      call.id ||= piece.id;
      call.name ||= piece.name;
      call.arguments += piece.arguments;
    } else if (piece.id || piece.name || piece.arguments) {
      calls.push(piece);
    }
  }
  return calls.map(({ id, name, arguments: json }) => ({ id, name, arguments: json.trim() === "" ? "{}" : json }));
}

function callContinuedBy(piece: OpenCall, calls: OpenCall[]): OpenCall | undefined {
  const inPlace = (call: OpenCall): boolean => typeof piece.index !== "number" || call.index === piece.index;
  const sameId = piece.id ? calls.findLast((call) => inPlace(call) && call.id === piece.id) : undefined;
  const call = sameId ?? calls.findLast(inPlace);
  if (!call || !piece.name || !call.name) return call;
  if (piece.name !== call.name) return undefined;

  // The same name again: either an echo, or a second call to the same tool.
  if (isWholeObject(call.arguments)) return piece.arguments.trim() === "" && call === sameId ? call : undefined;
  const hasNewId = piece.id !== "" && call !== sameId;
  return hasNewId && /^\s*(\{|$)/.test(piece.arguments) ? undefined : call;
}

function isWholeObject(json: string): boolean {
  if (!json.trimEnd().endsWith("}")) return false;
  try {
    JSON.parse(json);
    return true;
  } catch {
    return false;
  }
}
