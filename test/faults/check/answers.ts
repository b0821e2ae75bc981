import type { History, Said, Shown } from "../history.ts";
import { answersIn, isFailure, marksIn, PATIENCE_MS } from "../words.ts";
import { type Chat, chatsIn, commandAnsweredBy } from "./chats.ts";

/** The first reply to each message and command, with its rank among all the answers in the chat. */
function repliesIn(chat: Chat): Map<Said, Shown & { rank: number }> {
  const byMark = new Map<string | undefined, Said>(chat.said.map((said) => [marksIn(said.text)[0], said]));
  const replies = new Map<Said, Shown & { rank: number }>();
  for (const shown of chat.shown) {
    for (const said of [
      commandAnsweredBy(chat.said, shown),
      ...answersIn(shown.text).map((mark) => byMark.get(mark)),
    ]) {
      if (said && !replies.has(said)) replies.set(said, { ...shown, rank: replies.size });
    }
  }
  return replies;
}

/** The later messages of its session that cannot have reached Deputy before it. */
function followers({ said: all }: Chat, said: Said): Said[] {
  const later = all.slice(all.indexOf(said) + 1);
  const end = later.findIndex(({ text }) => text === "/new");
  return later
    .slice(0, end < 0 ? undefined : end)
    .filter(({ text, thread, at }) => !text.startsWith("/") && thread === said.thread && at > (said.strayedUntil ?? 0));
}

/** Every message and command has a reply, unless its sender was told that it failed or was stopped. */
export function answered(history: History): string[] {
  const lastRequestFor = new Map(
    history.requests.flatMap((request) =>
      request.route === "direct" ? request.open.map((mark) => [mark, request]) : [],
    ),
  );
  return chatsIn(history).flatMap((chat) => {
    const replies = repliesIn(chat);

    /** The model failed the last time that it was asked, and a notice followed. */
    function failedVisibly(said: Said): boolean {
      const request = lastRequestFor.get(marksIn(said.text)[0] ?? "");
      const follows = (at: number) => request?.failed === true && at >= request.at && at < request.at + PATIENCE_MS;
      return chat.shown.some(({ text, at }) => isFailure(text) && follows(at));
    }

    /** A `/stop` found work to stop, while the person was waiting and before the session had moved past the message. */
    function stopped(said: Said): boolean {
      return chat.said.slice(chat.said.indexOf(said) + 1).some((stop) => {
        const notice = replies.get(stop);
        if (notice?.text !== "Stopped." || stop.at > said.at + PATIENCE_MS) return false;
        return followers(chat, said).every((later) => (replies.get(later)?.rank ?? Infinity) > notice.rank);
      });
    }

    return chat.said
      .filter((said) => !replies.has(said) && (said.text.startsWith("/") || !(failedVisibly(said) || stopped(said))))
      .map(({ person, text, at }) => `${person} got no answer to "${text}", said at ${at}.`);
  });
}

/** Within a session, answers come in the order in which the messenger delivered the messages. */
export function inOrder(history: History): string[] {
  return chatsIn(history).flatMap((chat) => {
    const replies = repliesIn(chat);
    return [...replies].flatMap(([said, { rank }]) => {
      if (said.text.startsWith("/")) return [];
      const early = followers(chat, said).find((later) => (replies.get(later)?.rank ?? Infinity) < rank);
      return early ? `"${early.text}" was answered before "${said.text}".` : [];
    });
  });
}
