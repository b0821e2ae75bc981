import { groupOf, type History, type ModelRequest, type Shown } from "../history.ts";
import { answersIn, isDraft, serialIn } from "../words.ts";
import { keepsDrafts, LONGEST_FLIGHT_MS, sentAt, stepClock, takeOne } from "./in-flight.ts";

/** A draft's removal waits this long for an edit that hangs, or to be tried again. */
const RETRY_MS = 6000;

/**
 * A draft stays in its chat only if the answer to its post was lost, or its gateway was before it could be removed.
 * So a crash excuses one draft for each reply of the model that had yet to give way to its answer.
 */
export function draftsRemoved(history: History): string[] {
  const { people, requests, shown, hiddenSends, crashes, slowSpells } = history;
  const doneBy = stepClock(history);
  const saved = new Set(requests.map(({ follows }) => follows));
  const groups = new Map(people.map((person) => [person.id, groupOf(person)]));
  const answers = shown.filter(({ text }) => !isDraft(text) && serialIn(text) !== undefined);
  const crashed = ({ at }: Shown, until: number) =>
    [...crashes, ...slowSpells].some(({ from, to }) => at <= to && from <= until);

  const comesOf = ({ chat, text, at }: Shown, request: ModelRequest) =>
    chat === (request.inGroup ? groups.get(request.person) : request.person) &&
    (serialIn(text) === undefined ? request.failed && request.at <= at : serialIn(text) === request.serial);

  function removedBy(draft: Shown, { serial, open, at }: ModelRequest): number {
    const answer = answers.find(
      (one) =>
        one.chat === draft.chat &&
        sentAt(one) >= at &&
        (serialIn(one.text) === serial || answersIn(one.text).some((mark) => open.includes(mark))),
    );
    // A reply that was saved has its answer. Any other was stopped or failed, and nothing shows when.
    const endedAt = answer ? sentAt(answer) : saved.has(serial) ? draft.at : at + LONGEST_FLIGHT_MS;
    return Math.min(doneBy(Math.max(endedAt, draft.at)), draft.at + LONGEST_FLIGHT_MS);
  }

  const unused = requests.toReversed();
  const excused = (draft: Shown) =>
    hiddenSends.some(({ chat, at }) => chat === draft.chat && at === draft.at) ||
    (draft.editedAt !== undefined && crashed(draft, doneBy(draft.editedAt + RETRY_MS))) ||
    takeOne(unused, (request) => comesOf(draft, request) && crashed(draft, removedBy(draft, request)));
  return shown
    .filter((message) => isDraft(message.text) && !(keepsDrafts(history, message.chat) && excused(message)))
    .map(({ chat, text, at }) => `${chat} still shows the draft "${text}", from ${at}.`);
}
