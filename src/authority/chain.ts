/** A caller as a chain stores it: `person:<id>`, `agent:<id>`, `peer:<user>`, `scheduler` or `ops`. */
export type Link = string;

export interface PersonCaller {
  kind: "person";
  id: string;
  name: string;
  role: "owner" | "member";
  departmentId: string | null;
}

/** A link, looked up just now. */
export type Caller =
  | PersonCaller
  /** `person` is set where the agent is someone's own and calls other agents as them. */
  | { kind: "agent"; id: string; person?: PersonCaller }
  | { kind: "peer"; user: string }
  | { kind: "scheduler" }
  | { kind: "ops" }
  | { kind: "removed"; link: Link };

export const personLink = (id: string): Link => `person:${id}`;
export const agentLink = (id: string): Link => `agent:${id}`;
/** Also the name of its rows. */
export const peerLink = (user: string): Link => `peer:${user}`;

/** The id in a link of that kind. */
export function idIn(link: Link, kind: "person" | "agent" | "peer" | "department"): string | undefined {
  return link.startsWith(`${kind}:`) ? link.slice(kind.length + 1) : undefined;
}

export const idsIn = (chain: Link[], kind: "person" | "agent"): string[] =>
  chain.flatMap((link) => idIn(link, kind) ?? []);

/** Nobody is there to be asked. */
export const isUnattended = (chain: Caller[]): boolean =>
  chain.some(({ kind }) => kind === "scheduler" || kind === "ops");

/** The link that a chain stores for its root caller, if that is a person or a peer. */
export function rootLink([root]: Caller[]): Link | null {
  if (root?.kind === "peer") return peerLink(root.user);
  return root?.kind === "person" ? personLink(root.id) : null;
}

export const rootPerson = ([root]: Caller[]): PersonCaller | undefined => (root?.kind === "person" ? root : undefined);

export function describeCaller(caller: Caller): string {
  switch (caller.kind) {
    case "person":
      // People choose their own names, so the id goes with it.
      return `${caller.name} (${caller.role} ${caller.id})`;
    case "agent":
      return caller.id;
    case "peer":
      return peerLink(caller.user);
    case "scheduler":
    case "ops":
      return caller.kind;
    case "removed":
      return caller.link;
  }
}
