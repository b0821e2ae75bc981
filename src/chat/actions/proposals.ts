import { awaitReply } from "../../approvals/awaited-reply.ts";
import { parseInput } from "../../config/problem.ts";
import { notice } from "../../outbox/card.ts";
import type { Setback } from "../../proposals/change.ts";
import { Decision, decideProposal } from "../../proposals/decide.ts";
import { draftProposal, propose, setbackOfCall, setbackOfMessage, setbackOfRun } from "../../proposals/propose.ts";
import { type Action, type ChatContext, inPrivate } from "../command.ts";

function proposing(verb: string, find: (context: ChatContext, key: string) => Promise<Setback>): Action {
  return {
    verb,
    async tap(context, key) {
      const { tx, services, person, at } = context;
      const { change, words } = await draftProposal(tx, services.toolbox, await find(context, key));
      await awaitReply(tx, person.id, at, `${verb}:${key}`);
      // In a group, a messenger may show a bot only the replies to it.
      const how = inPrivate(context) ? "Your next message" : `${person.name}, your reply to this message`;
      return notice(
        change ? `The proposal: ${words[0]}` : `${words[0]} I can only pass your reason on.`,
        `Why do you need it? ${how} goes to the owners as your reason. /stop cancels.`,
      );
    },
    typed: async (context, key, reason) =>
      propose(context.tx, context.services.toolbox, await find(context, key), reason),
  };
}

export const proposeForCall = proposing("propose", ({ tx, person }, id) => setbackOfCall(tx.db, person.id, id));

export const proposeForRun = proposing("propose-limit", ({ tx, person }, key) => setbackOfRun(tx, person.id, key));

export const proposeForMessage = proposing("propose-row", ({ tx, person }, key) =>
  setbackOfMessage(tx.db, { kind: "person", ...person }, key),
);

export const decideOnProposal: Action = {
  verb: "proposal",
  async tap({ tx, services, person }, argument) {
    const [decision, id = ""] = argument.split(":");
    return (await decideProposal(tx, services.toolbox, id, person, parseInput(Decision, decision))).outcome;
  },
};
