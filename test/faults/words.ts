// What people, the model and Deputy say, as far as the run relies on it.
import type { Route } from "./rules.ts";

/** Every message begins with a mark. It stands for its text, and says whose that is and whether it was said in a group. */
export const markOf = (person: string, serial: number, inGroup = false) =>
  `${inGroup ? "pub" : "msg"}-${person}-${serial}`;
export const marksIn = (text: string): string[] => text.match(/(?:msg|pub)-[a-z\d]+-\d+/g) ?? [];
export const isPublic = (mark: string) => mark.startsWith("pub-");
export const authorOf = (mark: string) => mark.split("-")[1] ?? "";

/** What a message asks of the model. */
export interface Order {
  mark: string;
  /** To answer, to call the tool, or to hand the call on with the tool of this name. */
  verb: "chat" | "call" | Exclude<Route, "direct">;
  tool: string;
  /** How the order came. */
  route: Route;
}

export const writeOrder = ({ mark, verb, tool, route }: Order) => `${mark}: ${verb} ${tool} (${route})`;
export const ordersIn = (text: string) =>
  [...text.matchAll(/((?:msg|pub)-\S+): (\w+) (\w+) \((\w+)\)/g)].map(
    ([, mark, verb, tool, route]) => ({ mark, verb, tool, route }) as Order,
  );

/** The last words of every reply, which come only as its stream ends. */
export const ENDING = " and ends here.";
/** All that comes of a reply whose stream breaks off. */
export const FALSE_START = "Let me see.";
export const isDraft = (text: string) => text === FALSE_START || (/^Reply \d+/.test(text) && !text.includes(ENDING));

/** A reply `answers` the messages of a chat, and `finishes` work that was handed on. A draft may stop after its serial. */
export const writeReply = (serial: number, route: Route, marks: string[]) =>
  `Reply ${serial} ${route === "direct" ? "answers" : "finishes"} ${marks.join(", ") || "nothing new"}`;
export function replyIn(text: string): { serial: number; verb?: string; marks: string[] } | undefined {
  const [, serial, verb, rest = ""] = /Reply (\d+) ?(\w+)?(.*)/.exec(text) ?? [];
  return serial ? { serial: Number(serial), verb, marks: marksIn(rest) } : undefined;
}
export const serialIn = (text: string) => replyIn(text)?.serial;

/** Whether this has the words or the calls of that reply. */
export const holdsReply = (text: string, serial: number) => new RegExp(`Reply ${serial} |call_${serial}_`).test(text);

/** The marks that a reply in a chat answers. */
export function answersIn(text: string): string[] {
  const reply = replyIn(text);
  return reply?.verb === "answers" && text.startsWith("Reply") && !isDraft(text) ? reply.marks : [];
}

/** What a preview shows while it has no words. */
export const isStatusLine = (text: string) => /^(Using \w|Running a script|…$)/.test(text);

export const COMMAND_REPLIES: Record<string, RegExp> = {
  "/agent desk": /^You are now talking to/,
  "/new": /^A new conversation with/,
  "/stop": /^(Stopped|Nothing is running here)\./,
};

export const isFailure = (text: string) => text.startsWith("I could not finish");
export const isUnknownOutcome = (text: string) => text.includes("outcome unknown. The call was sent");
export const isRefusal = (text: string) => text.startsWith("Refused.");
export const isLateOutcome = (text: string) => /^(The outcome of \w+ is known|\w+ had already begun)/.test(text);
/** It first says that a batch waits for approval, and is then edited to say what became of the calls. */
export const isBatchNotice = (text: string) =>
  /^(Waiting for .+ to approve|Approved and done:|git_.+: (Did not run|Approved by))/.test(text);
/** These do not say which turn or call they are about. */
export const isUnmarked = (text: string) =>
  [isFailure, isUnknownOutcome, isRefusal, isLateOutcome, isBatchNotice].some((is) => is(text));
export const toolIn = (text: string) => /git_\w+/.exec(text)?.[0];
export const isConfirmation = (text: string) => text.startsWith("Confirmation needed");
export const isCard = (text: string) => text.startsWith("Approval needed") || isConfirmation(text);
export const isJobAnnouncement = (text: string) => /^\W*Job scheduled/.test(text);
export const isJobAnswer = (text: string) => /^\W*Job\**(:| from)/.test(text);
export const isJobCard = (text: string) => text.startsWith("A job needs your approval");
/** Which of the notices that come once for a job this is. */
export const jobNoticeIn = (text: string) =>
  /^\W*(Job scheduled|Job failed|A job needs your approval|The job)/.exec(text)?.[1];

const argumentsIn = (text: string) =>
  Object.fromEntries(
    [...text.matchAll(/(?:^|, )\W*(mark|reply|amount)\W+([\w-]+)/gm)].map(([, name, value]) => [
      name,
      name === "mark" ? value : Number(value),
    ]),
  );

/** The calls that a card shows. For each tool, what its calls share comes before their numbered lines. */
export function callsOn(card: string): { tool?: string; args: { mark?: string } }[] {
  return card
    .split(/^\W*Tool\W+/m)
    .slice(1)
    .flatMap((part) => {
      const [shared = "", ...numbered] = part.split(/^\d+\. /m);
      const lines = numbered.length > 0 ? numbered : [""];
      return lines.map((line) => ({
        tool: /^\w+/.exec(part)?.[0],
        args: { ...argumentsIn(shared), ...argumentsIn(line) },
      }));
    });
}

/** Tells cards apart, and not their copies. */
export const marksOn = (card: string) => callsOn(card).flatMap(({ args }) => args.mark ?? []);

/** How long a person waits for an answer. */
export const PATIENCE_MS = 120_000;
