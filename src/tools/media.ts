import { posix } from "node:path";
import * as z from "zod";
import type { Bytes } from "../db/bytes.ts";
import { defuseCsv, isCsvName } from "../documents/tables/formulas.ts";
import { Problem } from "../input/problem.ts";
import { type File, postFile } from "../outbox/post.ts";
import { OUTSIDE } from "../policy/marks.ts";
import { inTurn, LARGE_FILE_BYTES } from "../queue/turns.ts";
import { chatOf } from "../runs/audience.ts";
import type { CallContext } from "../runs/tools/call-context.ts";
import { defineTool } from "../runs/tools/define-tool.ts";
import { result, type Write } from "../runs/tools/tool.ts";
import { FilePath } from "../workspace/path.ts";
import { openSpool, type Spool } from "../workspace/spool.ts";
import { withFile } from "../workspace/workspace.ts";
import { drawChart } from "./charts/draw.ts";
import { ChartSpec } from "./charts/spec.ts";
import { withFetched } from "./web/fetch.ts";
import { Url } from "./web/reach.ts";
import { reachOf } from "./web/tools.ts";

/** Moves large bytes to disk, so that they do not stay in memory after their turn. */
type Keep = (data: Uint8Array) => Promise<Bytes>;

export const showMedia = defineTool({
  name: "show_media",
  description: "Send a file or image to this chat, by path or by url.",
  effect: "read",
  reaches: { argument: "url" },
  args: z
    .strictObject({ path: FilePath.optional(), url: Url.optional() })
    .refine(({ path, url }) => (path === undefined) !== (url === undefined), "give either path or url"),
  run: ({ path, url = "" }, context) =>
    show(context, async (keep) => {
      if (path !== undefined) return fromWorkspace(path, context, keep);
      // The server chooses the file's name, and the words of a failure.
      context.mark(OUTSIDE);
      return withFetched(context, url, reachOf(context), async (file) => ({
        ...file,
        data: await keep(defused(file.name, file.data)),
      }));
    }),
});

export const visualize = defineTool({
  name: "visualize",
  description: "Draw a chart in this chat. One value per label. x and y title the axes.",
  effect: "read",
  args: ChartSpec,
  run: (spec, context) =>
    show(context, async () => ({
      name: "chart.png",
      mediaType: "image/png",
      caption: spec.title,
      data: await inTurn(context, 0, () => drawChart(spec, context.signal)),
    })),
});

const defused = (name: string, data: Uint8Array): Uint8Array => (isCsvName(name) ? defuseCsv(data) : data);

function fromWorkspace(path: string, context: CallContext, keep: Keep): Promise<File> {
  return withFile(context, path, async ({ mediaType, data, stored }) => {
    const safe = defused(path, data);
    // Postgres copies a large file by itself, so that it does not stay in memory after its turn.
    const isCopied = data.length >= LARGE_FILE_BYTES && Buffer.compare(safe, data) === 0;
    return { name: posix.basename(path), mediaType, data: isCopied ? stored : await keep(safe) };
  });
}

/** A run that is stopped drops its writes unmade, and their files must be closed all the same. */
const dropped = new FinalizationRegistry((spool: Spool) => void spool.close().catch(() => {}));

/** The file enters the outbox in the commit of the call's result, so a call that is made again after a crash shows it once. */
async function show({ run }: CallContext, load: (keep: Keep) => Promise<File>): Promise<Write> {
  const to = chatOf(run);
  if (!to) throw new Problem("invalid", "This caller has no chat to show a file in. Put what matters in your answer.");
  const held: { spool?: Spool } = {};
  const file = await load(async (bytes) => {
    if (bytes.length < LARGE_FILE_BYTES) return bytes;
    held.spool = await openSpool();
    dropped.register(held, held.spool);
    return held.spool.add(bytes);
  });
  const { name, data } = file;
  if (data instanceof Uint8Array && data.length === 0)
    throw new Problem("invalid", `"${name}" is empty, and messengers refuse an empty file.`);
  return async (tx) => {
    await postFile(tx, to, file).finally(() => held.spool?.close());
    return result(`Sent ${name} to the chat.`);
  };
}
