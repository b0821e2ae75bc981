import { InputFile } from "grammy";
import { type Card, notice } from "../../outbox/card.ts";
import { type Address, type Outgoing, SendError, type Sent } from "../../outbox/channel.ts";
import { parseMarkdown } from "../markup/parse.ts";
import { type Client, refused, toSendError } from "./client.ts";
import { fromSpans } from "./entities.ts";
import { type Body, post, postWith, redraw, tryRich } from "./post.ts";
import { splitRich } from "./render-rich.ts";
import { renderCard, renderText } from "./render-text.ts";

const CAPTION_CHARS = 1024;
const PHOTO_BYTES = 10_000_000;

type Answer = Extract<Outgoing, { kind: "answer" }>;
type File = Extract<Outgoing, { kind: "file" }>;

/** Rendering is deterministic, so `resume` need only count the pieces that have gone out. */
export async function* send(client: Client, to: Address, message: Outgoing, resume?: string): AsyncGenerator<Sent> {
  const posting = (body: Body) => (): Promise<string> => post(client.api, to, body);
  switch (message.kind) {
    case "answer":
      return yield* sendAnswer(client, to, message, resume);
    case "card":
      return yield* sendSteps(renderCard(message.card).map(posting), resume);
    case "file": {
      const { caption = "" } = message;
      const fits = caption.length <= CAPTION_CHARS;
      const rest = fits ? [] : renderCard(notice(caption)).map(posting);
      return yield* sendSteps([() => postFile(client, to, message, fits ? caption : ""), ...rest], resume);
    }
  }
}

async function* sendSteps(steps: (() => Promise<string>)[], resume = "0"): AsyncGenerator<Sent> {
  for (const [index, step] of steps.entries()) {
    if (index < Number(resume)) continue;
    const messageId = await step().catch(rethrow);
    yield { messageId, ...(index + 1 < steps.length && { resume: String(index + 1) }) };
  }
}

/**
 * Each section goes as one rich message, or else as several ordinary ones, so `resume` is `<section>.<piece>`.
 * `postFirst` may put the first message somewhere other than at the end of the chat.
 */
export async function* sendAnswer(
  client: Client,
  to: Address,
  { markdown, replyTo }: Answer,
  resume = "0.0",
  postFirst = (body: Body): Promise<string> => post(client.api, to, body, { replyTo }),
): AsyncGenerator<Sent> {
  const sections = splitRich(parseMarkdown(markdown));
  if (sections.length === 0) throw new SendError({ kind: "rejected" }, "The answer is empty");
  const [firstSection = 0, firstPiece = 0] = resume.split(".").map(Number);

  for (const [section, blocks] of sections.entries()) {
    if (section < firstSection) continue;
    const done = section === firstSection ? firstPiece : 0;
    const deliver = (body: Body, piece: number): Promise<string> =>
      section + piece === 0 ? postFirst(body) : post(client.api, to, body);
    const afterSection = section + 1 < sections.length && { resume: `${section + 1}.0` };

    const richId = done === 0 && (await tryRich(client, blocks, (rich) => deliver({ rich }, 0)).catch(rethrow));
    if (richId) {
      yield { messageId: richId, ...afterSection };
      continue;
    }
    const pieces = renderText(blocks);
    for (const [piece, body] of pieces.entries()) {
      if (piece < done) continue;
      const messageId = await deliver(body, piece).catch(rethrow);
      yield { messageId, ...(piece + 1 < pieces.length ? { resume: `${section}.${piece + 1}` } : afterSection) };
    }
  }
}

async function postFile({ uploads }: Client, to: Address, file: File, caption: string): Promise<string> {
  // grammY writes the name into a header as it is.
  const upload = new InputFile(file.data, file.name.replace(/[\p{Cc}"\\/;]/gu, "_"));
  const { text, entities } = fromSpans([{ text: caption }]);
  const options = text ? { caption: text, caption_entities: entities } : {};
  if (/^image\/(png|jpeg|webp)$/.test(file.mediaType) && file.data.length <= PHOTO_BYTES) {
    try {
      return await postWith(to, (target) => uploads.raw.sendPhoto({ ...target, ...options, photo: upload }));
    } catch (error) {
      // An image that is too long or too thin for a photo can still go as a document.
      if (!refused(error)) throw error;
    }
  }
  return postWith(to, (target) => uploads.raw.sendDocument({ ...target, ...options, document: upload }));
}

/** A card that has grown past its messages continues in new ones, and one that has shrunk gives up the spare ones. */
export async function editCard({ api }: Client, to: Address, messageIds: string[], card: Card): Promise<void> {
  const pieces = renderCard(card);
  for (const [index, piece] of pieces.entries()) {
    const messageId = messageIds[index];
    await (messageId ? redraw(api, to, messageId, piece) : post(api, to, piece)).catch(rethrow);
  }
  for (const spare of messageIds.slice(pieces.length)) {
    await api.deleteMessage(Number(to.chat), Number(spare)).catch((error: unknown) => refused(error) || rethrow(error));
  }
}

/** Showing "typing" takes the same rights as posting, and leaves nothing in the chat. */
export async function whyNotSend({ previews }: Client, { chat }: Address): Promise<string | undefined> {
  const error = await previews.sendChatAction(Number(chat), "typing").then(() => undefined, toSendError);
  return error?.failure.kind === "rejected" ? error.message : undefined;
}

function rethrow(error: unknown): never {
  throw toSendError(error);
}
