import { setTimeout as sleep } from "node:timers/promises";
import type { WebClient } from "@slack/web-api";
import { MINUTE_MS } from "../../time/time.ts";
import { type Piece, renderPiece } from "./answer.ts";
import { optional, refusal, toSendError } from "./api.ts";
import { post, update } from "./outbound.ts";
import { type RateLimits, spend } from "./rate-limits.ts";
import type { Content } from "./render.ts";

/** Slack ends a stream after about five minutes, however busy it is. */
const ROLL_OVER_MS = 4 * MINUTE_MS;
const REMOVAL_PAUSES_MS = [250, 1000, 4000, 15_000];

/** Where a preview is shown, and what it may spend. */
export interface Stage {
  client: WebClient;
  channel: string;
  thread: string | undefined;
  recipient: { team: string; user: string } | undefined;
  rateLimits: RateLimits;
}

/** One piece of an answer while it is being written. */
export interface Draft {
  grow(piece: Piece): Promise<void>;
  /** Makes the message say exactly this, and gives its id. Gives nothing, or throws, if it could not. */
  settle(piece: Piece): Promise<string | undefined>;
  /** Never throws. */
  remove(): Promise<void>;
}

/** A message that is posted once and then edited. */
export class LiveMessage {
  readonly #stage: Stage;
  #posted: { ts: string; drawn: string } | undefined;
  #tried = false;

  constructor(stage: Stage) {
    this.#stage = stage;
  }

  async show(content: Content): Promise<void> {
    if (this.#posted) await this.settle(content);
    // A post that timed out may have arrived, so it is not made twice.
    else if (!this.#tried) await this.#post(content);
  }

  async #post(content: Content): Promise<void> {
    const { client, channel, thread, rateLimits } = this.#stage;
    // One that could not be edited afterwards would only have to be deleted.
    await spend(rateLimits.edits, () =>
      spend(rateLimits.posts(channel), async () => {
        this.#tried = true;
        this.#posted = { ts: await post(client, channel, thread, content), drawn: JSON.stringify(content) };
      }),
    );
  }

  async settle(content: Content): Promise<string | undefined> {
    const posted = this.#posted;
    const drawn = JSON.stringify(content);
    if (!posted || posted.drawn === drawn) return posted?.ts;
    posted.drawn = "";
    if (!(await edit(this.#stage, posted.ts, content))) return undefined;
    posted.drawn = drawn;
    return posted.ts;
  }

  async remove(): Promise<void> {
    if (this.#posted) await erase(this.#stage, this.#posted.ts);
  }
}

/** Slack streams only in threads. Elsewhere an answer grows by edits. */
export function editedDraft(stage: Stage): Draft {
  const message = new LiveMessage(stage);
  return {
    grow: (piece) => message.show(renderPiece(piece)),
    settle: (piece) => message.settle(renderPiece(piece)),
    remove: () => message.remove(),
  };
}

interface Stream {
  ts: string;
  startedAt: number;
  /** Unknown after an append that may or may not have arrived. */
  shown: string | undefined;
  open: boolean;
}

/** Rolling over starts a new stream with all the text and removes the old, so no word or table is cut in two. */
export class StreamedDraft implements Draft {
  readonly #stage: Stage;
  readonly #thread: string;
  #stream: Stream | undefined;
  /** Takes over in a workspace that does not let the app stream. */
  #edited: Draft | undefined;
  #givenUp = false;

  constructor(stage: Stage, thread: string) {
    this.#stage = stage;
    this.#thread = thread;
  }

  async grow(piece: Piece): Promise<void> {
    if (this.#edited) return this.#edited.grow(piece);
    if (this.#givenUp) return;
    // The fence that closes an unfinished code block could not be taken back.
    const markdown = piece.markdown.replace(/\n[> ]*`{3,}$/, "").trimEnd();
    const stream = this.#stream;
    if (stream?.open && Date.now() - stream.startedAt < ROLL_OVER_MS) {
      await this.#append(stream, markdown);
      if (stream.open || this.#givenUp) return;
    }
    await this.#start(markdown);
    if (this.#edited) await this.grow(piece);
  }

  async settle(piece: Piece): Promise<string | undefined> {
    if (this.#edited) return this.#edited.settle(piece);
    const { client, channel } = this.#stage;
    const stream = this.#stream;
    if (!stream) return undefined;
    const { ts, open } = stream;
    const rest = restOf(stream, piece.markdown);
    if (!open && rest === "") return ts;

    stream.shown = undefined;
    if (open) await client.chat.stopStream({ channel, ts, ...(rest && { markdown_text: rest }) });
    stream.open = false;
    const complete = (open && rest !== undefined) || (await edit(this.#stage, ts, renderPiece(piece)));
    if (complete) stream.shown = piece.markdown;
    return complete ? ts : undefined;
  }

  async remove(): Promise<void> {
    await Promise.all([this.#edited?.remove(), this.#discard(this.#stream)]);
  }

  async #start(markdown_text: string): Promise<void> {
    const { client, channel, recipient, rateLimits } = this.#stage;
    const to = {
      channel,
      thread_ts: this.#thread,
      recipient_team_id: recipient?.team,
      recipient_user_id: recipient?.user,
    };
    const started = await spend(rateLimits.streams, () => client.chat.startStream({ ...to, markdown_text })).catch(
      (error: unknown) => {
        this.#givenUp = toSendError(error).failure.kind !== "rejected";
        return { ts: undefined };
      },
    );
    if (!started || this.#givenUp) return;
    const old = this.#stream;
    this.#stream = started.ts ? { ts: started.ts, startedAt: Date.now(), shown: markdown_text, open: true } : undefined;
    if (!started.ts) this.#edited = editedDraft(this.#stage);
    await this.#discard(old);
  }

  async #append(stream: Stream, markdown: string): Promise<void> {
    const { client, channel, rateLimits } = this.#stage;
    const markdown_text = restOf(stream, markdown);
    if (!markdown_text) return;
    try {
      const appended = await spend(rateLimits.appends, () =>
        client.chat.appendStream({ channel, ts: stream.ts, markdown_text }),
      );
      if (appended) stream.shown = markdown;
    } catch (error) {
      const code = refusal(error);
      this.#givenUp = code === "stopped_by_user";
      if (this.#givenUp || code === "message_not_in_streaming_state") stream.open = false;
      else stream.shown = undefined;
    }
  }

  async #discard(stream: Stream | undefined): Promise<void> {
    if (!stream) return;
    const { client, channel } = this.#stage;
    if (stream.open) await optional(client.chat.stopStream({ channel, ts: stream.ts }));
    await erase(this.#stage, stream.ts);
  }
}

/** Even the edit that makes a draft the answer keeps to the limit. Without room for it, the answer is posted. */
const edit = ({ client, channel, rateLimits }: Stage, ts: string, content: Content): Promise<boolean | undefined> =>
  spend(rateLimits.edits, () => update(client, channel, ts, content));

/** A draft that stays would stand beside the answer for good, so a passing failure is tried again in the background. */
async function erase(stage: Stage, ts: string, [pauseMs, ...later] = REMOVAL_PAUSES_MS): Promise<void> {
  const failure = await stage.client.chat.delete({ channel: stage.channel, ts }).then(
    () => undefined,
    (error: unknown) => toSendError(error).failure,
  );
  if (!failure || failure.kind === "rejected" || pauseMs === undefined) return;
  const waitMs = Math.max(pauseMs, failure.kind === "wait" ? failure.ms : 0);
  void sleep(waitMs, undefined, { ref: false }).then(() => erase(stage, ts, later));
}

/** What to add to a stream to make it say `markdown`, if adding is enough. */
function restOf({ shown }: Stream, markdown: string): string | undefined {
  return shown !== undefined && markdown.startsWith(shown) ? markdown.slice(shown.length) : undefined;
}
