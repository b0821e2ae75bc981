import { someOf } from "../../../text/text.ts";
import type { Imported } from "../../../transfer/result.ts";
import { confirmed, effectsOf } from "../ui/dialog.tsx";
import { toast } from "./action.ts";
import { withQuery, write } from "./api.ts";

/** The same operation as `deputy import`. It asks before it replaces anything. Skills go to `agents`. */
export async function importFiles(files: File[], signal: AbortSignal, agents?: string): Promise<string | false> {
  const form = new FormData();
  for (const file of files) form.append("file", file);
  const asked = ["POST", withQuery("/import", { agents }), form, { signal }] as const;
  const effects = await effectsOf(...asked);
  if (effects.length > 0 && !(await confirmed("Importing also does this:", "Replace", effects))) return false;
  const { imported, warnings } = await write<Imported>(...asked);
  const all = [...warnings, ...imported.flatMap(({ id, warnings: own }) => own.map((text) => `${id}: ${text}`))];
  if (all.length > 0) toast(someOf(all), "warn");
  return `Imported ${someOf(imported.map(({ id }) => id))}.`;
}
