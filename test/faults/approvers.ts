// What becomes of each approval card.
import { setTimeout as sleep } from "node:timers/promises";
import type { Tap } from "./history.ts";
import type { Message } from "./messengers.ts";
import { seeded } from "./random.ts";
import { authorOf, isCard, isConfirmation, isJobCard, marksOn } from "./words.ts";
import type { Actor, World } from "./world.ts";

type Step = [who: "owner" | "member", label: Tap["label"], then?: "at once"];

/** Each tap follows once the last has been taken, or else at once. */
const PLOTS: Step[][] = [
  [["owner", "Approve"]],
  [["owner", "Approve"]],
  [["owner", "Approve"]],
  [["owner", "Deny"]],
  [
    ["owner", "Approve", "at once"],
    ["owner", "Approve"],
  ],
  [
    ["owner", "Deny"],
    ["owner", "Approve"],
  ],
  [
    ["member", "Approve"],
    ["owner", "Deny"],
  ],
];

/** Each owner gets a copy of each card, and a confirmation's requester plays the owner's part. The plot begins with whichever comes first, and uses those that have come. */
export function approve(world: World): { finished: () => Promise<unknown> } {
  const { actors, history } = world;
  const cards = new Map<string, { owner: Actor; card: Message }[]>();
  const plots: Promise<unknown>[] = [];

  async function tap(actor: Actor, card: Message, choice: Tap["label"]): Promise<void> {
    const label = choice === "Approve" && isConfirmation(card.text) ? "Confirm" : choice;
    const made: Tap = { person: actor.id, label, card: card.text, at: Date.now() };
    history.taps.push(made);
    if (await actor.chat.tap(card, label, world.befalls("doubledTaps"))) made.acknowledgedAt = Date.now();
  }

  async function play(mark: string, copies: { owner: Actor; card: Message }[]): Promise<void> {
    const random = seeded(world.seed, mark);
    await sleep(random.below(500));
    for (const [who, label, then] of random.pick(PLOTS)) {
      const { owner, card } = random.pick(copies);
      const members = actors.filter(({ role, messenger }) => role === "member" && messenger === owner.messenger);
      const tapping = tap(who === "owner" ? owner : random.pick(members), card, label);
      if (world.befalls("lateTaps")) plots.push(sleep(2000).then(() => tap(owner, card, "Approve")));
      if (then) plots.push(tapping);
      else await tapping;
    }
  }

  world.observer.onMessage((chat, message) => {
    const decider = isConfirmation(message.text) ? authorOf(marksOn(message.text)[0] ?? "") : chat;
    const owner = actors.find(({ id }) => id === decider);
    if (!owner || message.buttons.length === 0) return;
    if (isJobCard(message.text)) plots.push(owner.chat.tap({ ...message }, "Deny", false));
    if (!isCard(message.text)) return;
    const mark = marksOn(message.text).join();
    // As it looks now, since an edit will take its buttons away.
    const copy = { owner, card: { ...message } };
    const copies = cards.get(mark) ?? [];
    cards.set(mark, copies);
    if (copies.push(copy) === 1) plots.push(play(mark, copies));
  });
  return { finished: () => Promise.all(plots) };
}
