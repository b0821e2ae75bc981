import { say } from "./conversation.ts";
import { ANN, BOSS, type Stage, startStage } from "./deputy.ts";

type Options = NonNullable<Parameters<typeof startStage>[0]> & { desk?: object };

/**
 * A stage where Ann talks to `desk`, an agent with every tool. The connected shop has one tool of each effect:
 * `shop_orders` reads, `shop_refund` writes and `shop_pay` is irreversible.
 */
export const openShop = async ({ desk, ...options }: Options = {}) => setUpShop(await startStage(options), desk);

export async function setUpShop(stage: Stage, desk?: object) {
  const { telegram, api, model } = stage;
  const shop = await stage.connect("shop", {
    orders: { readOnly: true, run: () => "three orders" },
    refund: { destructive: false, run: () => "refunded" },
    pay: ({ to }) => `paid ${String(to)}`,
  });
  const callers = { team: { tools: "*" }, scheduler: { tools: "*" } };
  await stage.agent({ id: "desk", allTools: true, callers, ...desk });
  await stage.talkTo(ANN, "desk");

  /** The messages in a chat that have this button now. */
  const cards = (chat: number, label = "Approve") =>
    telegram.in(chat).filter(({ buttons }) => buttons.some((button) => button.label.startsWith(label)));

  /** Taps the latest such button, and lets all that follows finish. */
  async function tap(userId: number, label: string, chat = userId) {
    const card = cards(chat, label).at(-1);
    if (!card) throw new Error(`Chat ${chat} has no button ${label}. It shows: ${shown(chat)}`);
    const toast = await telegram.taps(userId, card, label);
    await stage.settled();
    return toast;
  }

  /** All that a chat shows. */
  const shown = (chat: number) =>
    telegram
      .in(chat)
      .map(({ text }) => text)
      .join("\n");

  /** A person says something that is refused and proposes a change, which the owner accepts with this button. */
  async function grant(userId: number, refusedWords: string, label = "Approve") {
    await say(stage, userId, refusedWords);
    await tap(userId, "Propose a change");
    await say(stage, userId, "I need it.");
    await tap(BOSS, label);
  }

  return { stage, telegram, api, model, shop, cards, tap, shown, grant };
}
