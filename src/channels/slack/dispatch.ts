import type { WebClient } from "@slack/web-api";
import type { Inbound, Intake, Sender } from "../../chat/messenger.ts";
import type { Log } from "../../config/log.ts";
import { toSendError } from "./api.ts";
import { spellCommands } from "./commands.ts";
import { HOME, Translator } from "./inbound.ts";
import { Payload, type SlashCommand, type Tap } from "./payloads.ts";
import { renderHome, renderPlain } from "./render.ts";
import type { Workspace } from "./workspace.ts";

/** What the acknowledgement carries. Slack shows it to the sender of a slash command, and to nobody else. */
export type Acknowledgement = { text: string } | undefined;

/** Takes each payload to the intake, whichever way it came. */
export class Dispatcher {
  readonly #client: WebClient;
  readonly #workspace: Workspace;
  readonly #translator: Translator;
  readonly #log: Log;
  /** For each conversation, resolves when its latest payload has been handed over. */
  readonly #turns = new Map<string, Promise<unknown>>();

  constructor(client: WebClient, workspace: Workspace, log: Log) {
    this.#client = client;
    this.#workspace = workspace;
    this.#translator = new Translator(workspace);
    this.#log = log;
  }

  /** Resolves once the payload is committed, or is of no interest. If it throws, it must not be acknowledged. */
  async dispatch(body: unknown, intake: Intake): Promise<Acknowledgement> {
    const { data: payload } = Payload.safeParse(body);
    if (!payload) return undefined;
    if ("command" in payload) return this.#slashCommand(payload, intake);
    if ("actions" in payload) return this.#tap(payload, intake);

    const { event, event_id } = payload;
    switch (event.type) {
      case "message":
      case "app_mention":
        await this.#accept(event.channel, this.#translator.message(event), intake);
        return undefined;
      case "channel_left":
      case "group_left":
        await this.#accept(event.channel, this.#translator.left(event, event_id), intake);
        return undefined;
      case "agent_session_stopped": {
        await this.#accept(event.channel, this.#translator.stop(event, event_id), intake);
        // Slack leaves the status as it is, even when no run is left to clear it.
        const idle = { channel_id: event.channel, thread_ts: event.thread_ts, status: "active" };
        return this.#inBackground("status", this.#client.agents.sessions.setStatus(idle));
      }
      case "app_home_opened":
        return this.#inBackground(
          "home",
          this.#publishHome(event.user, await this.#workspace.sender(event.user), intake),
        );
    }
  }

  async #slashCommand(command: SlashCommand, intake: Intake): Promise<Acknowledgement> {
    const translating = this.#translator.slashCommand(command);
    await this.#accept(command.channel_id, translating, intake);
    const elsewhere = !command.channel_id.startsWith("D") && (await translating).at.chat !== command.channel_id;
    return elsewhere ? { text: "I am not in this channel, so I will answer in our direct messages." } : undefined;
  }

  async #tap(tap: Tap, intake: Intake): Promise<undefined> {
    const inbound = await this.#translator.tap(tap);
    const { toast } = await intake.accept(inbound);
    if (toast) this.#inBackground("toast", this.#showToast(tap.user.id, inbound, toast));
    if (inbound.kind === "tap" && inbound.messageId === HOME) {
      this.#inBackground("home", this.#publishHome(tap.user.id, inbound.from, intake));
    }
  }

  /** Translating can take a call to Slack, and a later message must not overtake one that is waiting for it. */
  async #accept(channel: string, translating: Promise<Inbound | undefined>, intake: Intake): Promise<void> {
    const handedOver = Promise.allSettled([this.#turns.get(channel), translating]).then(async () => {
      const inbound = await translating;
      return { committed: inbound && intake.accept(inbound) };
    });
    this.#turns.set(channel, handedOver);
    try {
      await (await handedOver).committed;
    } finally {
      if (this.#turns.get(channel) === handedOver) this.#turns.delete(channel);
    }
  }

  async #showToast(user: string, { at }: Inbound, toast: string): Promise<void> {
    const channel = await this.#workspace.channel(at);
    await this.#client.chat.postEphemeral({
      channel,
      user,
      thread_ts: at.thread,
      ...renderPlain(spellCommands(toast)),
    });
  }

  async #publishHome(user: string, from: Sender, intake: Intake): Promise<void> {
    const blocks = renderHome(await intake.home("slack", from));
    await this.#client.views.publish({ user_id: user, view: { type: "home", blocks } });
  }

  /** Slack allows three seconds for an acknowledgement, so it waits for nothing but the commit. */
  #inBackground(what: string, work: Promise<unknown>): undefined {
    work.catch((error: unknown) =>
      this.#log.warn({ what, reason: toSendError(error).message, error }, "slack_not_shown"),
    );
  }
}
