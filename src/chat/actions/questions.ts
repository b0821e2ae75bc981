import { awaitReply } from "../../approvals/awaited-reply.ts";
import { type Answerer, answerQuestion, questionFor } from "../../approvals/questions.ts";
import { personLink } from "../../authority/chain.ts";
import { notice } from "../../outbox/card.ts";
import type { Action, Speaker } from "../command.ts";

const answerer = ({ id, name, role }: Speaker): Answerer => ({ link: personLink(id), name, isOwner: role === "owner" });

export const choose: Action = {
  verb: "choose",
  async tap({ tx, person }, argument) {
    const [id = "", option] = argument.split(":");
    await answerQuestion(tx, id, answerer(person), Number(option));
    return "Answered.";
  },
};

export const answer: Action = {
  verb: "answer",
  async tap({ tx, person, at }, id) {
    await questionFor(tx.db, id, answerer(person), tx.now);
    await awaitReply(tx, person.id, at, `answer:${id}`);
    return notice("Go ahead: your next message is the answer.");
  },
  typed: ({ tx, person }, id, text) => answerQuestion(tx, id, answerer(person), text).then(() => undefined),
};
