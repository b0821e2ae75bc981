// What previews leave in a chat: drafts of a reply, and status lines.
import { chatsOf, groupOf, type History, type ModelRequest, type Shown } from "../history.ts";
import { answersIn, isDraft, isStatusLine, serialIn } from "../words.ts";
import { eventsIn, timeOf, turnsStarted } from "./audit.ts";
import { crashesIn, keepsDrafts, LONGEST_FLIGHT_MS, RETRY_MS, type StepClock, sentAt } from "./in-flight.ts";
import { unexplained } from "./matching.ts";

const crashed = (history: History, { at }: Shown, until: number) =>
  crashesIn(history).some(({ from, to }) => at <= to && from <= until);

/** Any preview stays if the answer to its post was lost, or if a crash came while an edit or its removal could be hanging. */
function leftOver(
  history: History,
  doneBy: StepClock,
  isPreview: (text: string) => boolean,
  reasons: ((preview: Shown) => boolean)[],
): string[] {
  const stays = (preview: Shown) =>
    history.hiddenSends.some(({ chat, at }) => chat === preview.chat && at === preview.at) ||
    (preview.editedAt !== undefined && crashed(history, preview, doneBy(preview.editedAt + RETRY_MS)));
  const previews = history.shown.filter(({ text }) => isPreview(text));
  const messages = previews.filter(({ chat }) => keepsDrafts(history, chat));
  return [
    ...previews.filter((preview) => !messages.includes(preview)),
    ...unexplained(
      messages.filter((preview) => !stays(preview)),
      reasons,
    ),
  ].map(({ chat, text, at }) => `${chat} still shows the preview "${text}", from ${at}.`);
}

/** A crash excuses one draft for each reply of the model that had yet to give way to its answer. */
export function draftsRemoved(history: History, doneBy: StepClock): string[] {
  const { people, requests, shown } = history;
  const groups = new Map(people.map((person) => [person.id, groupOf(person)]));
  const saved = new Set(requests.map(({ follows }) => follows));
  const answers = shown.filter(({ text }) => !isDraft(text) && serialIn(text) !== undefined);

  const comesOf = ({ chat, text, at }: Shown, request: ModelRequest) =>
    (serialIn(text) === undefined ? request.failed && request.at <= at : serialIn(text) === request.serial) &&
    chat === (request.inGroup ? groups.get(request.person) : request.person);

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

  const reasons = requests.map(
    (request) => (draft: Shown) => comesOf(draft, request) && crashed(history, draft, removedBy(draft, request)),
  );
  return leftOver(history, doneBy, isDraft, reasons);
}

/** A crash excuses one status line for each turn that was under way, or had only just ended. */
export function statusLinesRemoved(history: History, doneBy: StepClock): string[] {
  const endedAt = new Map(eventsIn(history, "run_ended").map((event) => [event.run_id, timeOf(event)]));
  const reasons = turnsStarted(history).flatMap((turn) => {
    const [startedAt, chats] = [timeOf(turn), chatsOf(history, turn.person)];
    const removedBy = doneBy((endedAt.get(turn.run_id) ?? Infinity) + RETRY_MS);
    return crashesIn(history)
      .filter(({ from, to }) => startedAt <= to && from <= removedBy)
      .map(
        ({ to }) =>
          ({ chat, at }: Shown) =>
            chats.includes(chat) && startedAt <= at && at <= to,
      );
  });
  return leftOver(history, doneBy, isStatusLine, reasons);
}
