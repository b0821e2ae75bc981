// Every message carries a numbered mark. It tells the model which script to follow, and the bench which reply is whose.
import { EventEmitter, once } from "node:events";
import type { Plan, Script, SeenRequest } from "../../test/support/model.ts";

const QUESTION = "Could you look at where the release stands and tell me what is still open?";
const ANSWER = "Two changes are still in review, and the notes are not written yet. Everything else has been merged.";
/** So that no daily limit ends a long case. */
const USAGE = { input: 100, output: 10 };
/** The news of a child quotes the arguments that started it, and the mark in those is not a request. */
const REQUEST = /request-(\d+)\b(?!"})/;

export interface Step {
  /** Counts this message's model requests from 0. */
  number: number;
  request: SeenRequest;
  /** The message's own number. */
  id: number;
  /** The reply that ends the exchange. */
  answer: { text: string };
}

export type Steps = (step: Step) => Plan | Promise<Plan>;

export function createDialogue() {
  const marks = new EventEmitter().setMaxListeners(0);
  const scripts = new Map<number, { steps: Steps; number: number }>();
  let lastId = 0;

  /** When a mark next turns up, by `performance.now()`. */
  const when = async (mark: string): Promise<number> => (await once(marks, mark))[0];

  function saw(text: string, kinds = /(?:first|answer)-\d+/g): void {
    for (const [mark] of text.matchAll(kinds)) marks.emit(mark, performance.now());
  }

  const script: Script = async (request) => {
    const said = request.messages.findLast(({ role, text }) => role === "user" && REQUEST.test(text));
    const id = Number(REQUEST.exec(said?.text ?? "")?.[1]);
    marks.emit(`request-${id}`, request.at);
    const found = scripts.get(id);
    const answer = { text: `${ANSWER} answer-${id}` };
    return { usage: USAGE, ...(await (found?.steps({ number: found.number++, request, id, answer }) ?? answer)) };
  };

  return {
    script,
    when,
    /** A person was sent this. */
    delivered: (text: string) => saw(text),
    /** A person was shown this while the reply was being written. */
    previewed: (text: string) => saw(text, /first-\d+/g),

    /** A message that the model will answer by these steps, or else at once. */
    compose(steps?: Steps, words = QUESTION) {
      const id = ++lastId;
      if (steps) scripts.set(id, { steps, number: 0 });
      return { id, text: `${words} request-${id}` };
    },
  };
}
