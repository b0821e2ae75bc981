// The message that is being written. It outlives a visit to another page and a reload, but not its tab.
import { get, set } from "idb-keyval";
import { create } from "zustand";
import { createJSONStorage, persist } from "zustand/middleware";
import { newKey } from "./send.ts";

interface Unsent {
  person?: string;
  /** Changes with every edit, so that sending again after a lost answer sends once. */
  key: string;
  text: string;
  files: File[];
  /** Session storage holds only text, so the files are in IndexedDB, which all tabs share. This marks them as this tab's. */
  filesKey?: string;
}

export const useUnsent = create(
  persist((): Unsent => ({ key: newKey(), text: "", files: [] }), {
    name: "unsent",
    storage: createJSONStorage(() => sessionStorage),
    partialize: (unsent) => ({ ...unsent, files: [] }),
  }),
);

export const setText = (text: string): void => void useUnsent.setState({ text, key: newKey() });

export async function setFiles(attached: File[]): Promise<void> {
  const key = newKey();
  useUnsent.setState({ files: attached, key, filesKey: key });
  // Where the browser refuses, they only fail to outlive a reload.
  await set("unsent", { key, attached }).catch(() => {});
}

/** Brings back the files after a reload, or starts afresh if the message was someone else's. */
export async function resumeAs(person: string): Promise<void> {
  if (useUnsent.getState().person !== person) useUnsent.setState({ person, text: "", files: [], filesKey: undefined });
  const kept = await get<{ key: string; attached: File[] }>("unsent").catch(() => undefined);
  if (kept && kept.key === useUnsent.getState().filesKey) useUnsent.setState({ files: kept.attached });
}

export function forgetUnsent(): Promise<void> {
  setText("");
  return setFiles([]);
}
