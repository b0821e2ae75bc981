import type { WebClient } from "@slack/web-api";
import type { Card } from "../../outbox/card.ts";
import { type Address, type Outgoing, SendError, type Sent } from "../../outbox/channel.ts";
import { renderPiece, splitAnswer } from "./answer.ts";
import { refusal, toSendError } from "./api.ts";
import { HOME } from "./inbound.ts";
import type { RateLimits } from "./rate-limits.ts";
import { type Content, escapeText, renderBare, renderCard } from "./render.ts";
import type { Workspace } from "./workspace.ts";

/** Slack may not find mentions or markup in `text`, nor fetch any link. */
const INERT = { parse: "none", mrkdwn: false, unfurl_links: false, unfurl_media: false } as const;
const BAD_BLOCKS = new Set(["invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long", "msg_too_long"]);
const TITLE_CHARS = 200;

type File = Extract<Outgoing, { kind: "file" }>;

/** One message, and the plainer ones to send if Slack will not draw it. */
interface Step {
  content: Content;
  fallback?: string;
}

/** `resume` is the index of the next piece, then of the next part of its fallback if that has begun. */
export const resumeAfter = (piece: number, pieces: number): Pick<Sent, "resume"> =>
  piece + 1 < pieces ? { resume: String(piece + 1) } : {};

export async function post(
  client: WebClient,
  channel: string,
  thread: string | undefined,
  content: Content,
): Promise<string> {
  const blocks = content.blocks.length > 0 ? content.blocks : undefined;
  const { ts } = await client.chat.postMessage({ channel, thread_ts: thread, text: content.text, blocks, ...INERT });
  if (!ts) throw new SendError({ kind: "unavailable" }, "Slack did not confirm the message");
  return ts;
}

/** Whether Slack confirmed the edit. */
export async function update(client: WebClient, channel: string, ts: string, content: Content): Promise<boolean> {
  return (await client.chat.update({ channel, ts, ...content, ...INERT })).ts !== undefined;
}

export class Outbound {
  readonly #client: WebClient;
  readonly #uploads: WebClient;
  readonly #workspace: Workspace;
  readonly #rateLimits: RateLimits;

  constructor(client: WebClient, uploads: WebClient, workspace: Workspace, rateLimits: RateLimits) {
    this.#rateLimits = rateLimits;
    this.#client = client;
    this.#uploads = uploads;
    this.#workspace = workspace;
  }

  async *send(to: Address, message: Outgoing, resume = "0"): AsyncIterable<Sent> {
    try {
      const channel = await this.#workspace.channel(to);
      if (message.kind === "file") yield* this.#share(channel, to.thread, message, resume);
      else yield* this.#postAll(channel, to.thread, toSteps(message), resume);
    } catch (error) {
      throw toSendError(error);
    }
  }

  async edit(to: Address, messageIds: string[], card: Card): Promise<void> {
    if (messageIds.includes(HOME)) return;
    const contents = renderCard(card);
    if (contents.length > messageIds.length) {
      throw new SendError({ kind: "rejected" }, "The card no longer fits in the messages that it was sent as");
    }
    try {
      const channel = await this.#workspace.channel(to);
      for (const [index, ts] of messageIds.entries()) {
        const content = contents[index];
        this.#rateLimits.edits.count();
        if (content) await update(this.#client, channel, ts, content);
        else await this.#client.chat.delete({ channel, ts }).catch(unlessGone);
      }
    } catch (error) {
      throw toSendError(error);
    }
  }

  async *#postAll(channel: string, thread: string | undefined, steps: Step[], resume: string): AsyncIterable<Sent> {
    const [firstStep = 0, firstPart = 0] = resume.split(".").map(Number);
    for (const [index, { content, fallback }] of steps.entries()) {
      if (index < firstStep) continue;
      this.#rateLimits.posts(channel).count();
      const partsSent = index === firstStep ? firstPart : 0;
      const next = resumeAfter(index, steps.length);
      if (partsSent === 0) {
        const messageId = await post(this.#client, channel, thread, content).catch((error: unknown) => {
          if (!fallback || !BAD_BLOCKS.has(refusal(error) ?? "")) throw error;
        });
        if (messageId) {
          yield { messageId, ...next };
          continue;
        }
      }
      const parts = renderBare(fallback ?? "");
      for (const [part, bare] of parts.entries()) {
        if (part < partsSent) continue;
        const messageId = await post(this.#client, channel, thread, bare);
        yield { messageId, ...(part + 1 < parts.length ? { resume: `${index}.${part + 1}` } : next) };
      }
    }
  }

  /**
   * A file's comment is always read as markup, and its links are previewed. So a short caption becomes the file's
   * title, and a long one goes first as a message.
   */
  async *#share(channel: string, thread: string | undefined, file: File, resume: string): AsyncIterable<Sent> {
    if (file.data.length === 0) throw new SendError({ kind: "rejected" }, "Slack does not take an empty file");
    const { caption = "" } = file;
    const long = caption.length > TITLE_CHARS;
    const steps = long ? toSteps({ kind: "card", card: { lines: [caption], verbatim: true } }) : [];
    for await (const sent of this.#postAll(channel, thread, steps, resume)) {
      yield { resume: String(steps.length), ...sent };
    }
    const { files } = await this.#uploads.filesUploadV2({
      ...(thread ? { channel_id: channel, thread_ts: thread } : { channel_id: channel }),
      file: Buffer.from(file.data),
      filename: file.name,
      title: escapeText(long || !caption ? file.name : caption),
    });
    // Slack shares a file some time after taking it, so there is no message id yet, and the file's own stands in.
    yield { messageId: files[0]?.files?.[0]?.id ?? file.name };
  }
}

function toSteps(message: Exclude<Outgoing, File>): Step[] {
  if (message.kind === "card") return renderCard(message.card).map((content) => ({ content }));
  return splitAnswer(message.markdown).map((piece) => ({ content: renderPiece(piece), fallback: piece.plain }));
}

function unlessGone(error: unknown): void {
  if (refusal(error) !== "message_not_found") throw error;
}
