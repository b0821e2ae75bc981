import { awaitReply } from "../../decisions/awaited-reply.ts";
import { describeRemedy } from "../../decisions/kinds/proposal.ts";
import {
  draftProposal,
  obstacleOfCall,
  obstacleOfMessage,
  obstacleOfRun,
  propose,
} from "../../decisions/proposing/propose.ts";
import type { Obstacle } from "../../decisions/proposing/remedy.ts";
import { notice } from "../../outbox/card.ts";
import { type Action, type ChatContext, inPrivate } from "../command.ts";

function proposing(verb: string, find: (context: ChatContext, key: string) => Promise<Obstacle>): Action {
  return {
    verb,
    async tap(context, key) {
      const { tx, services, person, at } = context;
      const obstacle = await find(context, key);
      const remedy = await draftProposal(tx, services.toolbox, obstacle);
      const words = describeRemedy({ ...obstacle, ...remedy }, `${person.name} (${person.id})`);
      await awaitReply(tx, person.id, at, `${verb}:${key}`);
      // In a group, a messenger may show a bot only the replies to it.
      const how = inPrivate(context) ? "Your next message" : `${person.name}, your reply to this message`;
      return notice(
        remedy.change ? `The proposal: ${words[0]}` : `${words[0]} I can only pass your reason on.`,
        `Why do you need it? ${how} goes to the owners as your reason. /stop cancels.`,
      );
    },
    typed: async (context, key, reason) =>
      propose(context.tx, context.services.toolbox, await find(context, key), reason, context.at),
  };
}

export const proposeForCall = proposing("propose", ({ tx, person }, id) => obstacleOfCall(tx.db, person.id, id));

export const proposeForRun = proposing("propose-limit", ({ tx, person }, key) => obstacleOfRun(tx, person.id, key));

export const proposeForMessage = proposing("propose-row", ({ tx, person }, key) =>
  obstacleOfMessage(tx, { kind: "person", ...person }, key),
);
