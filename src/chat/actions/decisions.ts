import { awaitReply } from "../../decisions/awaited-reply.ts";
import { choose, KINDS, openFor } from "../../decisions/choose.ts";
import type { Choice, Kind } from "../../decisions/kind.ts";
import { notice } from "../../outbox/card.ts";
import { asChooser } from "../../policy/deciders.ts";
import type { Action, ChatContext } from "../command.ts";

/** One action for each choice of each kind of decision. */
export const DECISION_ACTIONS: Action[] = KINDS.flatMap((kind) =>
  Object.entries(kind.choices).map(([verb, choice]) => actionOf(kind, verb, choice)),
);

function actionOf(kind: Kind, verb: string, { numbered, prompt }: Choice<unknown>): Action {
  async function settle(
    { tx, services, person, at }: ChatContext,
    id: string,
    input?: string | number,
  ): Promise<string> {
    return (await choose({ tx, services, by: asChooser(person), input, at }, kind, verb, id)).outcome;
  }
  return {
    verb,
    async tap(context, argument) {
      const colon = argument.lastIndexOf(":");
      if (numbered) return settle(context, argument.slice(0, colon), Number(argument.slice(colon + 1)));
      if (!prompt) return settle(context, argument);
      const { tx, person, at } = context;
      await openFor(tx, kind, argument, asChooser(person));
      await awaitReply(tx, person.id, at, `${verb}:${argument}`);
      return notice(prompt, ...(at.person ? [] : [`${person.name}, send it as a reply to this message.`]));
    },
    typed: prompt ? settle : undefined,
  };
}
