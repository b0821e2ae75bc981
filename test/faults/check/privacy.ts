import { groupOf, type History } from "../history.ts";
import { authorOf, isCard, isJobCard, isPublic, marksIn, marksOn } from "../words.ts";

/**
 * A person's text is only in their own prompts and chat, or in the group where they said it. The one exception: an
 * owner's card shows calls' arguments or a job's prompt.
 */
export function keptPrivate({ people, requests, shown, glimpsed, audit }: History): string[] {
  const owners = new Set(people.flatMap(({ id, role }) => (role === "owner" ? id : [])));
  const groups = new Map(people.map((person) => [person.id, groupOf(person)]));
  const belongsIn = (chat: string, mark: string) =>
    chat === authorOf(mark) || (isPublic(mark) && chat === groups.get(authorOf(mark)));
  const inPrompts = requests.flatMap(({ serial, person, inGroup, textOf }) =>
    textOf
      .filter((author) => inGroup || author !== person)
      .map((author) => `Request ${serial} for ${person} holds ${author}'s text.`),
  );
  const inChats = [...shown, ...glimpsed].flatMap(({ chat, text }) => {
    const onCard = isCard(text) ? marksOn(text) : isJobCard(text) ? marksIn(text).slice(0, 1) : [];
    return marksIn(text)
      .filter((mark) => !belongsIn(chat, mark) && !(owners.has(chat) && onCard.includes(mark)))
      .map((mark) => `${chat} was shown ${mark}.`);
  });
  const inAudit = marksIn(JSON.stringify(audit)).map((mark) => `The audit holds ${mark}.`);
  return [...inPrompts, ...inChats, ...inAudit];
}
