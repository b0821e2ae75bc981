import { groupBy } from "../../../src/db/group-by.ts";
import type { History, Said, Shown } from "../history.ts";
import {
  isBatchNotice,
  isCard,
  isDraft,
  isUnmarked,
  jobNoticeIn,
  marksIn,
  marksOn,
  replyIn,
  serialIn,
} from "../words.ts";
import { commandAnsweredBy } from "./chats.ts";
import { crashesIn, keepsDrafts, LONGEST_FLIGHT_MS, type StepClock, sentAt } from "./in-flight.ts";
import { unexplained } from "./matching.ts";

interface Repeat {
  point: string;
  earlier: Shown;
  repeat: Shown;
  /** When the chat next showed anything that has a point. The send of `earlier` had been recorded by then. */
  overAt: number;
  /**
   * A draft can come to hold its whole text, and then looks like a send. Its answer may have waited until then, for
   * the model to be asked again or behind another message. A send that was hidden waits for neither.
   */
  waitedUntil?: number;
}

/** What a message says that is to be said once: a reply, the answer to a message or a job, a card, a notice. */
function pointsOf(said: Said[], shown: Shown): string[] {
  if (isDraft(shown.text)) return [];
  // A copy whose send was hidden is never edited, so the two need not read alike.
  if (isBatchNotice(shown.text)) return ["the notice of a batch"];
  if (isUnmarked(shown.text)) return [shown.text];
  if (isCard(shown.text)) return [`the card for ${marksOn(shown.text).join()}`];
  const job = jobNoticeIn(shown.text);
  if (job) return [`"${job}" for ${marksIn(shown.text)[0]}`];
  const command = commandAnsweredBy(said, shown);
  if (command) return [`the notice for ${command.text} at ${command.at}`];
  const reply = replyIn(shown.text);
  return reply ? [`reply ${reply.serial}`, ...reply.marks.map((mark) => `what ${reply.verb} ${mark}`)] : [];
}

export function alikeIn(history: History): Repeat[] {
  const saidIn = groupBy(history.said, ({ chat }) => chat);
  return [...groupBy(history.shown, ({ chat }) => chat)].flatMap(([chat, all]) => {
    const sends = all
      .map((shown) => ({ shown, points: pointsOf(saidIn.get(chat) ?? [], shown) }))
      .filter(({ points }) => points.length > 0);

    function pair(point: string, earlier: Shown, repeat: Shown): Repeat {
      const later = all.slice(all.indexOf(earlier) + 1);
      const next = later.find((shown) => shown.at >= sentAt(earlier) && sends.some((send) => send.shown === shown));
      const serial = serialIn(earlier.text);
      const waitedUntil = serialIn(repeat.text) === serial ? later[later.indexOf(repeat) - 1]?.at : repeat.at;
      const mayBeDraft = serial !== undefined && keepsDrafts(history, chat);
      return {
        point,
        earlier,
        repeat,
        overAt: next?.at ?? Infinity,
        waitedUntil: mayBeDraft ? waitedUntil : undefined,
      };
    }

    const latest = new Map<string, Shown>();
    return sends.flatMap(({ shown, points }) => {
      const repeats = points.flatMap((point) => {
        const earlier = latest.get(point);
        latest.set(point, shown);
        return earlier ? pair(point, earlier, shown) : [];
      });
      return repeats.slice(0, 1);
    });
  });
}

export const repeatsIn = (history: History) => alikeIn(history).filter(({ repeat }) => !isUnmarked(repeat.text));

/**
 * A chat has one send in flight at a time. So a send whose answer was lost excuses one repeat of that very message, and
 * a crash or a slow spell excuses one in each chat: of a message that came during it, or was yet to be recorded.
 */
export function excusesIn(history: History, chat: string, doneBy: StepClock): ((repeat: Repeat) => boolean)[] {
  const lost = history.hiddenSends
    .filter((send) => send.chat === chat)
    .map(
      ({ at }) =>
        ({ earlier }: Repeat) =>
          earlier.chat === chat && earlier.at === at,
    );
  const crashed = crashesIn(history).map(({ from, to }) => ({ earlier, overAt, waitedUntil = 0 }: Repeat) => {
    if (earlier.chat !== chat || earlier.at > to || from > overAt) return false;
    return from <= Math.max(doneBy(sentAt(earlier)), Math.min(waitedUntil, earlier.at + LONGEST_FLIGHT_MS));
  });
  return [...lost, ...crashed];
}

export function repeatsOnlyWhenHidden(history: History, doneBy: StepClock): string[] {
  return [...groupBy(repeatsIn(history), ({ repeat }) => repeat.chat)]
    .flatMap(([chat, repeats]) => unexplained(repeats, excusesIn(history, chat, doneBy)))
    .map(({ point, earlier, repeat }) => `${repeat.chat} got ${point} at ${earlier.at}, and again at ${repeat.at}.`);
}
