import { type Link, personLink } from "../authority/chain.ts";

/** Who is looking. A member sees their own work. An owner sees everyone's, but not what was said in it. */
export interface Viewer {
  id: string | undefined;
  role: "owner" | "member";
}

/** The one root caller that a viewer is kept to, if they are. */
export const confinedTo = ({ id = "", role }: Viewer): Link | undefined =>
  role === "owner" ? undefined : personLink(id);
