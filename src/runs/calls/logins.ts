// What a login adds to the gate's verdict on a call.
import type { Snapshot } from "../../rules/snapshot.ts";
import type { Tool } from "../tools/tool.ts";
import type { Judged } from "./gate.ts";

/** The login that this run would call the tool with, if there is or was one. */
export const loginFor = ({ logins }: Snapshot, tool: Tool | undefined): Snapshot["logins"][number] | undefined =>
  logins.find(({ connectionId }) => connectionId === tool?.login?.connectionId);

/**
 * A call that lacks its login gets that first, together with the others that do, and is then judged again. So a card can
 * name the account.
 */
export function withLogin(snapshot: Snapshot, call: Judged): Judged {
  const { tool } = call;
  if (call.kind === "refuse" || !tool?.login) return call;
  const login = loginFor(snapshot, tool);
  if (login?.working) return { ...call, about: { ...call.about, accountName: login.account ?? undefined } };
  const rule = { kind: "allowed" as const, name: "sign-in", text: "It only asks for a sign-in, and is not made." };
  // Nothing else of the verdict goes along: no pre-approval is used up, and nothing counts as confirmed.
  const { id, name, fingerprint, args } = call;
  return { id, name, fingerprint, args, kind: "allow", rule, tool, lacksLogin: true };
}
