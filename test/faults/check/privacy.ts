import type { History } from "../history.ts";
import { authorOf, callOn, isCard, marksIn } from "../words.ts";

/** A person's text is only in their own prompts and chat. The one exception: an owner's card shows a call's arguments. */
export function keptPrivate({ people, requests, shown, glimpsed, audit }: History): string[] {
  const owners = new Set(people.flatMap(({ id, role }) => (role === "owner" ? id : [])));
  const inPrompts = requests.flatMap(({ serial, person, textOf }) =>
    textOf
      .filter((author) => author !== person)
      .map((author) => `Request ${serial} for ${person} holds ${author}'s text.`),
  );
  const inChats = [...shown, ...glimpsed].flatMap(({ person, text }) => {
    const argument = owners.has(person) && isCard(text) ? callOn(text).args.mark : undefined;
    return marksIn(text)
      .filter((mark) => authorOf(mark) !== person && mark !== argument)
      .map((mark) => `${person} was shown ${mark}.`);
  });
  const inAudit = marksIn(JSON.stringify(audit)).map((mark) => `The audit holds ${mark}.`);
  return [...inPrompts, ...inChats, ...inAudit];
}
