// What the pages read of records whose schemas live beside their routes. Importing a route, even for a type, would
// have the whole server checked against the browser's globals.
import type { ToolOutline } from "../../../authority/tools.ts";
import type { Change } from "../../../company/grants.ts";
import type { Note as NoteRow, Proposal as ProposalRow } from "../../../db/generated/client.ts";
import type { readMemory } from "../../../memory/versions.ts";
import type { Card } from "../../../outbox/card.ts";
import type { Person } from "../../../people/person.ts";
import type { Policy } from "../../../policy/policy.ts";

export type ToolRecord = ToolOutline & { description: string; builtIn: boolean };

export type Memory = Awaited<ReturnType<typeof readMemory>>;

export interface Own {
  person: Person;
  instructions: string;
  restrictions: Policy[];
}

export interface Note extends Pick<NoteRow, "id" | "title" | "body" | "revision" | "status"> {
  agent: string;
  writer: string | null;
  updatedAt: string;
}

export interface Proposal extends Pick<ProposalRow, "id" | "tool" | "reason" | "status"> {
  person: string;
  agent: string;
  change: Change | null;
  card: Card;
  createdAt: string;
}
