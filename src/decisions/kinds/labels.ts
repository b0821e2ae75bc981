// Whether to class a connection's tools as its server labels them. A tap accepts the names on the card and no others, so
// the server cannot later label a new tool as harmless.
import * as z from "zod";
import { field } from "../../outbox/card.ts";
import { someOf } from "../../text/text.ts";
import type { Kind } from "../kind.ts";

const Payload = z.object({
  connection: z.string(),
  offered: z.array(z.object({ name: z.string(), effect: z.enum(["read", "write"]) })),
  /** Those that stay irreversible. */
  others: z.array(z.string()),
});

export const labelsOf = (connectionId: string): string => `labels:${connectionId}`;

export const labels: Kind<z.output<typeof Payload>> = {
  name: "labels",
  payload: Payload,

  draw(_db, { id, payload: { connection, offered, others } }) {
    const named = (wanted: string): string =>
      offered.flatMap(({ name, effect }) => (effect === wanted ? name : [])).join(", ");
    const groups = [
      ["Would only read", named("read")],
      ["Would write, with no tap", named("write")],
      ["Would still need a tap", someOf(others, 20)],
    ] as const;
    return {
      title: `Trust the labels of ${connection}?`,
      lines: [
        "Each of these tools needs a tap on every call until you class it. This is what its server says of them, which Deputy cannot check.",
        ...groups.flatMap(([label, names]) => (names ? field(label, names) : [])),
      ],
      buttons: [
        [
          { label: "Accept", action: `trust-labels:${id}`, style: "primary" },
          { label: "Keep asking", action: `doubt-labels:${id}` },
        ],
      ],
    };
  },

  choices: {
    "trust-labels": {
      async settle({ tx, services, decision: { payload }, by }) {
        const effects = Object.fromEntries(payload.offered.map(({ name, effect }) => [name, effect]));
        await services.connections.classify(tx, payload.connection, effects, by.personId);
        return { status: "accepted", outcome: `Accepted by ${by.name}.` };
      },
    },
    "doubt-labels": {
      settle: async ({ by }) => ({
        status: "declined",
        outcome: `Declined by ${by.name}. The console classes single tools.`,
      }),
    },
  },
};
