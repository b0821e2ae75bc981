import type { Log } from "../../config/log.ts";
import type { Store } from "../../db/store.ts";
import type { Part } from "../../models/model.ts";
import type { Transcriber } from "../../models/transcribe.ts";
import { OUTSIDE, typedMarks } from "../../policy/marks.ts";
import type { Engine, Overheard } from "../../runs/engine.ts";
import type { Quote } from "../../runs/transcript/said.ts";
import type { Messenger } from "../messenger.ts";
import { openAttachments } from "./attachments.ts";
import { marksOfExchanges, marksOfQuotes } from "./authors.ts";
import { type Heard, isExchanged, saidEarlier, sentEarlier } from "./earlier.ts";
import { note, untrusted } from "./parts.ts";

export interface Readers {
  store: Store;
  log: Log;
  channels: ReadonlyMap<string, Pick<Messenger, "download" | "earlier">>;
  transcribe: Transcriber;
}

const QUOTE_KINDS = {
  reply: "A message that they reply to",
  forward: "A message that they forward",
  earlier: "Said earlier here",
};

const quoted = ({ kind, author, text }: Quote): Part => untrusted(QUOTE_KINDS[kind], { author, text });

/** Deputy's answers are turns of its own. Everyone else's words are quoted before the next, or are left in `since`. */
function asTurns(heard: Heard[]): { answers: Overheard[]; since: Part[] } {
  const answers: Overheard[] = [];
  const since: Part[] = [];
  for (const message of heard) {
    const { text, messageId } = message;
    if (!isExchanged(message)) since.push(quoted(message));
    else if (message.kind === "request")
      since.push(untrusted("Said to you earlier here", { author: message.name, text }));
    else if (message.kind === "post")
      since.push(untrusted("A job of yours posted here earlier", { jobOf: message.name, text }));
    else {
      const leadUp = [...since.splice(0), note(`What you then said to ${JSON.stringify(message.name)} follows.`)];
      answers.push({ leadUp, text, messageId });
    }
  }
  return { answers, since };
}

/** What the person typed comes last, after everything that it may refer to. */
export function createMessageReader(readers: Readers): Engine["readMessage"] {
  return async (said, reading) => {
    const files = [...(await sentEarlier(readers, said, reading)), ...said.attachments];
    const [{ heard, unread: threadUnread }, opened] = await Promise.all([
      saidEarlier(readers, said, reading),
      openAttachments(readers, files, reading),
    ]);
    const troubles = opened.flatMap(({ trouble }) => trouble ?? []);
    const hasWords = said.text !== "" || said.quotes.length > 0;
    if (!hasWords && opened.length > 0 && opened.every(({ unread }) => unread))
      return { answers: [], parts: [], ownWords: "", troubles, marks: [] };

    const { answers, since } = asTurns(heard);
    const parts = [
      ...since,
      ...(threadUnread ? [note("The earlier messages of this thread could not be read. Say so if it matters.")] : []),
      ...said.quotes.map(quoted),
      ...opened.flatMap((file) => file.parts),
    ];
    if (said.edited) parts.push(note("They edited an earlier message to read:"));
    if (said.text) parts.push({ type: "text", text: said.text });
    else if (!hasWords && opened.length === 0) parts.push(note("They mention you, and say nothing else."));
    const ownWords = [...opened.map(({ spoken }) => spoken), said.text].filter(Boolean).join("\n");
    // Even a file that cannot be read has a name, which someone else may have chosen.
    const readsFiles = opened.some(({ spoken }) => spoken === undefined);
    const { db } = readers.store;
    const remarks = heard.flatMap((message) => (isExchanged(message) ? [] : message));
    const marks = [
      ...typedMarks(ownWords),
      ...(readsFiles ? [OUTSIDE] : []),
      ...(await marksOfQuotes(db, reading.run, [...remarks, ...said.quotes])),
      ...(await marksOfExchanges(db, reading.run, heard.filter(isExchanged), said.quotes)),
    ];
    return { answers, parts, ownWords, troubles, marks };
  };
}
