// What one person does, over and over: a short scene, and then a wait for its answers.
import { setTimeout as sleep } from "node:timers/promises";
import { groupOf, type Said } from "./history.ts";
import { seeded } from "./random.ts";
import { HANDOFFS, IRREVERSIBLE, OUTSIDE_TOOLS, READ, WRITE } from "./rules.ts";
import {
  answersIn,
  COMMAND_REPLIES,
  isFailure,
  isPublic,
  markOf,
  marksIn,
  type Order,
  PATIENCE_MS,
  writeOrder,
} from "./words.ts";
import type { Actor, World } from "./world.ts";

const SCENES_A_SESSION = 8;
/** The groups move on to a new thread, and so to new sessions, after this many messages from everyone. */
const MESSAGES_A_THREAD = 150;

export async function live(world: World, actor: Actor, isOver: () => boolean): Promise<void> {
  const { id, chat } = actor;
  const { history, observer } = world;
  const random = seeded(world.seed, id);
  let serial = 0;

  function message(verb: Order["verb"] = "chat", tool: string = READ, inGroup = false): string {
    return writeOrder({ mark: markOf(id, ++serial, inGroup), verb, tool, route: "direct" });
  }
  const work = () =>
    message(random.chance(0.5) ? "call" : random.pick(HANDOFFS), random.pick([...OUTSIDE_TOOLS, IRREVERSIBLE]));
  const anything = () => (random.chance(0.25) ? work() : message());
  const toGroup = () => message(random.pick(["chat", "call"] as const), random.pick(OUTSIDE_TOOLS), true);
  const chatFor = (texts: string[]) => (texts.some(isPublic) ? groupOf(actor) : id);

  async function say(...texts: string[]): Promise<void> {
    const thread = texts.some(isPublic) ? 2 + Math.floor(world.saidAt.size / MESSAGES_A_THREAD) : undefined;
    const written = texts.map((text) => ({ text, send: chat.write(text, thread) }));
    if (written.length > 1 && world.befalls("reorderedMessages")) written.reverse();
    const sending = written.map(({ text, send }) => {
      const said: Said = { person: id, chat: chatFor(texts), thread, text, at: Date.now() };
      history.said.push(said);
      for (const mark of marksIn(text)) world.saidAt.set(mark, said.at);
      const sent = send(said);
      // One copy at once, and one when the conversation has moved on.
      if (world.befalls("doubledMessages")) void send().then(() => sleep(1000).then(() => send()));
      return sent;
    });
    await Promise.all(sending);
  }

  async function command(text: string): Promise<void> {
    const shown = observer.watch(id);
    await say(text);
    await observer.until(() => shown().some((reply) => COMMAND_REPLIES[text]?.test(reply)), PATIENCE_MS);
  }

  /** The model answers whatever its session has left open, so a new session keeps it from covering up a lost turn. */
  async function converse(...bursts: string[][]): Promise<void> {
    const shown = observer.watch(chatFor(bursts.flat()));
    for (const [index, burst] of bursts.entries()) {
      if (index > 0) await sleep(random.below(300));
      await say(...burst);
    }
    const marks = bursts.flat().flatMap(marksIn);
    const settled = () => shown().some(isFailure) || marks.every((mark) => shown().flatMap(answersIn).includes(mark));
    if (await observer.until(settled, PATIENCE_MS)) return;
    await command("/new");
    await converse([message()]);
  }

  const scenes = [
    () => converse([anything()]),
    () => converse([work()]),
    () => converse([[IRREVERSIBLE, WRITE, IRREVERSIBLE].map((tool) => message("call", tool)).join("\n")]),
    () => converse([anything(), message()]),
    () => converse([message(), anything(), message()]),
    () => converse([anything()], [message()], [message(), anything()]),
    () => converse([message()], [anything()], [message()]),
    () => converse([message(), message(), work(), message(), message(), anything(), message(), message()]),
    () => converse([toGroup()]),
    () => converse([toGroup(), toGroup()], [toGroup()]),
  ];
  async function stop(): Promise<void> {
    await say(work());
    await sleep(random.below(1000));
    await command("/stop");
    await converse([message()]);
  }

  await command("/agent desk");
  for (let scene = 1; !isOver(); scene++) {
    await (random.chance(0.07) ? stop() : random.pick(scenes)());
    if (scene % SCENES_A_SESSION === 0) await command("/new");
  }
}
