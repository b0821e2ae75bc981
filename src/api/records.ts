// Records that only the API shapes. They are apart from their routes so that the console can share their types
// without the whole server being checked against a browser's globals.

import * as z from "zod";
import { Change } from "../agents/grants.ts";
import { Rule } from "../authority/rule.ts";
import { Id } from "../input/ids.ts";
import { warnings } from "../input/warnings.ts";
import { NoteText } from "../knowledge/notes.ts";
import { Lesson } from "../memory/lessons.ts";
import { Version } from "../memory/versions.ts";
import { Card } from "../outbox/card.ts";
import { Person } from "../people/person.ts";
import { LimitPolicy, Policy, ToolPolicy } from "../policy/policy.ts";
import { SkillAgents, SkillText } from "../skills/skill.ts";
import { Time } from "../time/time.ts";

export const ToolRecord = z.object({
  name: z.string(),
  description: z.string(),
  effect: z.enum(["read", "write", "irreversible"]),
  builtIn: z.boolean(),
  scope: z.string().optional().describe("Where the tool exists at all, if not everywhere."),
});
export type ToolRecord = z.output<typeof ToolRecord>;

export const Memory = z.object({
  lessons: z.array(Lesson),
  versions: z.array(Version).describe("Newest first."),
  bytes: z.int(),
  limits: z.object({ lessons: z.int(), bytes: z.int() }),
});
export type Memory = z.output<typeof Memory>;

export const PolicyRecord = z.union([ToolPolicy.extend({ warnings }), LimitPolicy.extend({ warnings })]);

export const Own = z.object({ person: Person, instructions: z.string(), restrictions: z.array(Policy) });
export type Own = z.output<typeof Own>;

export const Note = NoteText.extend({
  id: z.string(),
  agent: Id,
  writer: z.string().nullable().describe("The root caller it was written for, such as `person:ann`."),
  revision: z.int().describe("Goes up whenever the text changes."),
  status: z.enum(["pending", "approved", "denied"]),
  shared: NoteText.optional().describe("The approved text, which stays shared while this newer one awaits a review."),
  reviewer: z.string().nullable(),
  expiresAt: Time.nullish().describe("When it stops being shared or listed. `null` for never."),
  createdAt: Time,
  updatedAt: Time,
});
export type Note = z.output<typeof Note>;

export const Skill = SkillText.extend({
  agents: SkillAgents.describe("The agents whose callers can use it. `*` is every agent."),
  warnings: z.array(z.string()),
  ...Note.pick({ writer: true, revision: true, status: true, updatedAt: true }).shape,
});
export type Skill = z.output<typeof Skill>;

export const ProposalChoice = z.enum(["accept", "hour", "day", "decline", "note"]);
export type ProposalChoice = z.output<typeof ProposalChoice>;

export const Proposal = z.object({
  id: z.string(),
  person: z.string(),
  agent: z.string(),
  chain: z.array(z.string()),
  tool: z.string().nullable(),
  rule: Rule,
  change: Change.nullable().describe("What accepting does. Null where no grant can help."),
  reason: z.string(),
  card: Card.describe("What the owners were shown."),
  status: z.enum(["pending", "accepted", "declined", "noted", "stale", "expired", "cancelled"]),
  decider: z.string().nullable(),
  createdAt: z.iso.datetime(),
  expiresAt: z.iso.datetime(),
});
export type Proposal = z.output<typeof Proposal>;
