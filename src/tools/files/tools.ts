import { isUtf8 } from "node:buffer";
import * as z from "zod";
import { readDocument } from "../../documents/read.ts";
import { defineTool } from "../../runs/define-tool.ts";
import { result } from "../../runs/tool.ts";
import { Offset, pageOf } from "../paging.ts";
import { FilePath } from "./path.ts";
import { deleteFile, listFiles, readFile, workspaceOf, writeFile } from "./workspace.ts";

/** What an agent wrote it reads back exactly, whatever the file is called. */
const WRITTEN = "text/plain; charset=utf-8";

export const filesList = defineTool({
  name: "files_list",
  description: "List the caller's files, attachments included.",
  effect: "read",
  args: z.strictObject({ offset: Offset }),
  async run({ offset }, { engine, run }) {
    const files = await listFiles(engine.store.db, workspaceOf(run));
    const lines = files.map(
      ({ path, sizeBytes, updatedAt }) => `${path} (${sizeBytes} bytes, ${updatedAt.toISOString().slice(0, 10)})`,
    );
    return result(pageOf(lines.join("\n") || "There are no files.", offset));
  },
});

export const filesRead = defineTool({
  name: "files_read",
  description: "Read a text, PDF, DOCX or XLSX file.",
  effect: "read",
  args: z.strictObject({ path: FilePath, offset: Offset }),
  async run({ path, offset }, { engine, run, signal }) {
    const file = await readFile(engine.store.db, workspaceOf(run), path);
    const text =
      file.mediaType === WRITTEN && isUtf8(file.data)
        ? Buffer.from(file.data).toString()
        : await readDocument({ ...file, name: path }, signal);
    return result(pageOf(text || "The file is empty.", offset));
  },
});

export const filesWrite = defineTool({
  name: "files_write",
  description: "Create or replace a text file.",
  effect: "write",
  args: z.strictObject({ path: FilePath, content: z.string() }),
  run:
    ({ path, content }, { run }) =>
    async (tx) => {
      const data = Buffer.from(content);
      await writeFile(tx, workspaceOf(run), path, { mediaType: WRITTEN, data });
      return result(`Wrote ${path} (${data.length} bytes).`);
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
