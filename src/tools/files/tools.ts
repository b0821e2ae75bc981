import { isUtf8 } from "node:buffer";
import * as z from "zod";
import { LARGE_TABLE_CHARS } from "../../documents/limits.ts";
import { paragraphs } from "../../documents/marks.ts";
import { type Reading, readDocument } from "../../documents/read.ts";
import { isCsvName } from "../../documents/tables/formulas.ts";
import { RowsOptions } from "../../documents/tables/options.ts";
import { readRows, writeRows } from "../../documents/tables/rows.ts";
import { asBuffer } from "../../input/bytes.ts";
import { OUTSIDE } from "../../policy/marks.ts";
import { inTurn } from "../../queue/turns.ts";
import { canScript } from "../../runs/scripts/calls.ts";
import { defineTool } from "../../runs/tools/define-tool.ts";
import { result } from "../../runs/tools/tool.ts";
import { FilePath } from "../../workspace/path.ts";
import { deleteFile, listFiles, WRITTEN, withFile, workspaceOf, writeFile } from "../../workspace/workspace.ts";
import { Offset, pageFor, pageOf } from "../paging.ts";
import { lookAt } from "./look.ts";
import { requireTextFormat } from "./text-formats.ts";

/** What these hold, written out, fits in one result together with that much text. */
const MAX_IMAGES = 4;
const MAX_BYTES_BESIDE_IMAGES = 15_000;
/** Far more than a model writes, for the sake of scripts. */
const MAX_WRITTEN_CHARS = 16_000_000;

export const filesList = defineTool({
  name: "files_list",
  description: "List the caller's files, attachments included.",
  effect: "read",
  args: z.strictObject({ offset: Offset }),
  async run({ offset }, context) {
    const files = await listFiles(context.db, workspaceOf(context.run));
    // Names come with attachments, or from a session that may have read anything.
    if (files.length > 0) context.mark(OUTSIDE);
    const lines = files.map(
      ({ path, sizeBytes, updatedAt }) => `${path} (${sizeBytes} bytes, ${updatedAt.toISOString().slice(0, 10)})`,
    );
    return result(pageFor(context, lines.join("\n") || "There are no files.", offset));
  },
});

export const filesRead = defineTool({
  name: "files_read",
  description: "Read a text, PDF, Office, e-mail or image file. page starts a PDF there, and looks at that page.",
  effect: "read",
  readsOutside: true,
  args: z.strictObject({
    path: FilePath,
    offset: Offset,
    page: z.int().min(1).optional(),
    rows: RowsOptions.optional(),
  }),
  // A script's `files.rows` passes it.
  unlisted: ["rows"],
  async run({ path, offset, page, rows }, context) {
    const { signal, inScript } = context;
    if (rows)
      return result(
        await withFile(context, path, ({ mediaType, data }) => readRows({ name: path, mediaType, data }, rows, signal)),
      );

    const outlineTables = offset === undefined && !inScript && canScript(context.snapshot);
    const { text, images, nextPage } = await withFile(context, path, async (file): Promise<Reading> => {
      const isLargeTable = outlineTables && isCsvName(path) && file.data.length > LARGE_TABLE_CHARS;
      if (file.mediaType === WRITTEN && isUtf8(file.data) && !isLargeTable) {
        const written = asBuffer(file.data).toString();
        return { text: written || inScript ? written : "The file is empty.", images: [] };
      }
      const options = { firstPage: page, maxImages: MAX_IMAGES, outlineTables, verbatim: inScript };
      return readDocument({ ...file, name: path }, signal, options);
    });
    if (offset || images.length === 0) return result(pageFor(context, text, offset));
    const shown = inScript ? text : pageOf(text, 0, MAX_BYTES_BESIDE_IMAGES);
    const rest = nextPage
      ? `[Images from page ${nextPage} on were not looked at. Read on with page ${nextPage}.]`
      : undefined;
    return result(paragraphs([shown, rest, await lookAt(images, context)]));
  },
});

export const filesWrite = defineTool({
  name: "files_write",
  description: "Create or replace a text file.",
  effect: "write",
  args: z.strictObject({ path: FilePath, content: z.string(), rows: z.literal(true).optional() }),
  // A script's `files.write` passes it, with the rows as JSON in `content`.
  unlisted: ["rows"],
  maxArgumentChars: MAX_WRITTEN_CHARS,
  async run({ path, content, rows }, { run, signal }) {
    if (!rows) requireTextFormat(path);
    const { data, mediaType = WRITTEN } = rows
      ? await inTurn({ run, signal }, content.length, () => writeRows(path, content, signal))
      : { data: Buffer.from(content) };
    return async (tx) => {
      await writeFile(tx, workspaceOf(run), path, { mediaType, data });
      return result(`Wrote ${path} (${data.length} bytes).`);
    };
  },
});

export const filesDelete = defineTool({
  name: "files_delete",
  description: "Delete a file.",
  effect: "write",
  args: z.strictObject({ path: FilePath }),
  run:
    ({ path }, { run }) =>
    async (tx) => {
      await deleteFile(tx, workspaceOf(run), path);
      return result(`Deleted ${path}.`);
    },
});
