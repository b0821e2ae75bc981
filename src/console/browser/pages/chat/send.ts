import type { Accepted, Upload } from "../../../../channels/terminal/wire.ts";
import { request, write } from "../../data/api.ts";

export const CHAT = "/chat/console";

/** `randomUUID` would need https. */
export const newKey = (): string => crypto.getRandomValues(new Uint32Array(4)).join("-");

function encode(file: File): Promise<Upload> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onerror = () => reject(new Error(`${file.name} could not be read.`));
    reader.onload = () => {
      const url = typeof reader.result === "string" ? reader.result : "";
      resolve({ name: file.name, mediaType: file.type, base64: url.slice(url.lastIndexOf(",") + 1) });
    };
    reader.readAsDataURL(file);
  });
}

/** Sending again under the same key does nothing more, so a message whose fate is unknown can be tried again. */
export async function say(text: string, files: File[] = [], key = newKey()): Promise<void> {
  await request("POST", `${CHAT}/messages`, { key, text, files: await Promise.all(files.map(encode)) });
}

export const chatWith = (agentId: string): Promise<void> => say(`/agent ${agentId}`);

export async function tap(messageId: string, action: string): Promise<string | undefined> {
  return (await write<Accepted>("POST", `${CHAT}/taps`, { key: newKey(), messageId, action })).toast;
}
