import { type Link, personLink } from "../authority/chain.ts";

/** Who must agree to a held call: `requester`, who confirms it, any one of the `owners`, or `person:<id>`. */
export type Decider = string;

/** Whoever makes a choice on a card: a person, or a peer that answers a question. */
export interface Chooser {
  link: Link;
  personId?: string;
  name: string;
  isOwner: boolean;
}

export const asChooser = ({ id, name, role }: { id: string; name: string; role: string }): Chooser => ({
  link: personLink(id),
  personId: id,
  name,
  isOwner: role === "owner",
});

/** Whether their word is that decider's, on a request of `root`. */
export function speaksFor({ link, isOwner }: Chooser, decider: Decider, root: Link | null): boolean {
  return decider === "owners" ? isOwner : link === (decider === "requester" ? root : decider);
}

/** Of those who have yet to agree, the ones to ask now. Nobody else is troubled before the requester has confirmed. */
export const whoIsNext = (waitsFor: Decider[]): Decider[] =>
  waitsFor.includes("requester") ? ["requester"] : waitsFor;
