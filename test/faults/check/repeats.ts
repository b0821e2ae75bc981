import { groupBy } from "../../../src/db/group-by.ts";
import type { History, Said, Shown, Span } from "../history.ts";
import { isCard, isDraft, marksIn, marksOn } from "../words.ts";
import { commandAnsweredBy } from "./chats.ts";

/** A message that came longer than this before a fault was not in flight, even if it was the last in its chat. */
const IN_FLIGHT_MS = 30_000;

interface Repeat {
  point: string;
  earlier: Shown;
  repeat: Shown;
  /** When the chat showed anything else that has a point. The send of `earlier` had been recorded by then. */
  overAt: number;
}

/** What a message says that is to be said once: a reply, the answer to a message or a job, a card, a command's notice. */
function pointsOf(said: Said[], shown: Shown): string[] {
  if (isDraft(shown.text)) return [];
  if (isCard(shown.text)) return [`the card for ${marksOn(shown.text).join()}`];
  const command = commandAnsweredBy(said, shown);
  if (command) return [`the notice for ${command.text} at ${command.at}`];
  const [, serial, verb, rest = ""] = /Reply (\d+) (\w+)(.*)/.exec(shown.text) ?? [];
  return serial ? [`reply ${serial}`, ...marksIn(rest).map((mark) => `what ${verb} ${mark}`)] : [];
}

export function repeatsIn(history: History): Repeat[] {
  const saidIn = groupBy(history.said, ({ chat }) => chat);
  return [...groupBy(history.shown, ({ chat }) => chat)].flatMap(([chat, all]) => {
    const sends = all
      .map((shown) => ({ shown, points: pointsOf(saidIn.get(chat) ?? [], shown) }))
      .filter(({ points }) => points.length > 0);
    const latest = new Map<string, Pick<Repeat, "earlier" | "overAt">>();
    return sends.flatMap(({ shown, points }, index) => {
      const repeats = points.flatMap((point) => {
        const before = latest.get(point);
        latest.set(point, { earlier: shown, overAt: sends[index + 1]?.shown.at ?? Infinity });
        return before ? { point, ...before, repeat: shown } : [];
      });
      return repeats.slice(0, 1);
    });
  });
}

/**
 * A chat has one send in flight at a time. So a send whose answer was lost excuses one repeat of that very message, and
 * a crash or a slow spell excuses one in each chat: of the last message before it, or of one that came during it.
 */
export function repeatsOnlyWhenHidden(history: History): string[] {
  const spans = [...history.crashes, ...history.slowSpells].sort((a, b) => a.to - b.to);
  return [...groupBy(repeatsIn(history), ({ repeat }) => repeat.chat)].flatMap(([chat, repeats]) => {
    const lost = history.hiddenSends.filter((send) => send.chat === chat);
    const unused = [...spans];
    return repeats
      .filter((one) => !takeOne(lost, ({ at }) => at === one.earlier.at) && !takeOne(unused, (span) => hid(span, one)))
      .map(({ point, earlier, repeat }) => `${chat} got ${point} at ${earlier.at}, and again at ${repeat.at}.`);
  });
}

const hid = ({ from, to }: Span, { earlier, overAt }: Repeat) =>
  earlier.at <= to && from <= Math.min(overAt, earlier.at + IN_FLIGHT_MS);

/** Removes the first item that matches, and returns whether there was one. */
function takeOne<T>(items: T[], matches: (item: T) => boolean): boolean {
  const index = items.findIndex(matches);
  return index >= 0 && items.splice(index, 1).length > 0;
}

/** A draft stays in its chat only if the answer to its post was lost, or its gateway was, before it could be removed. */
export function draftsRemoved({ shown, hiddenSends, crashes, slowSpells }: History): string[] {
  const excused = ({ chat, at }: Shown) =>
    hiddenSends.some((send) => send.chat === chat && send.at === at) ||
    [...crashes, ...slowSpells].some(({ from, to }) => at <= to && from <= at + IN_FLIGHT_MS);
  return shown
    .filter((message) => isDraft(message.text) && !excused(message))
    .map(({ chat, text, at }) => `${chat} still shows the draft "${text}", from ${at}.`);
}
