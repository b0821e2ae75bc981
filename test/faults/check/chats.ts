import { groupBy } from "../../../src/db/group-by.ts";
import { groupOf, type History, type Said, type Shown } from "../history.ts";
import { COMMAND_REPLIES } from "../words.ts";

/** What one person said in a chat, and all that it showed. */
export interface Chat {
  said: Said[];
  shown: Shown[];
}

export function chatsIn({ people, said, shown }: History): Chat[] {
  const [saidBy, shownIn] = [groupBy(said, ({ person }) => person), groupBy(shown, ({ chat }) => chat)];
  return people.flatMap((person) =>
    [person.id, groupOf(person)].map((name) => ({
      said: saidBy.get(person.id)?.filter(({ chat }) => chat === name) ?? [],
      shown: shownIn.get(name) ?? [],
    })),
  );
}

/** A person waits for a command's reply, so it belongs to the latest such command. */
export function commandAnsweredBy(said: Said[], reply: Shown): Said | undefined {
  const command = Object.keys(COMMAND_REPLIES).find((text) => COMMAND_REPLIES[text]?.test(reply.text));
  return command ? said.findLast(({ text, at }) => text === command && at <= reply.at) : undefined;
}
