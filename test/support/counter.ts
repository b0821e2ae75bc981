// A proxy in front of Postgres that lists the statements passing through it. Each one is a round trip.
import { createServer, type Socket } from "node:net";
import { joinTo, listen } from "./proxy.ts";

/** Calls `onMessage` for each message of Postgres's protocol that a client sends after its first, which has no type. */
function readMessages(client: Socket, onMessage: (type: string, texts: string[]) => void): void {
  let unread = Buffer.alloc(0);
  let typeBytes = 0;
  client.on("data", (chunk: Buffer) => {
    unread = Buffer.concat([unread, chunk]);
    while (unread.length >= typeBytes + 4 && unread.length >= typeBytes + unread.readInt32BE(typeBytes)) {
      const end = typeBytes + unread.readInt32BE(typeBytes);
      onMessage(unread.toString("utf8", 0, typeBytes), unread.toString("utf8", typeBytes + 4, end).split("\0", 2));
      unread = unread.subarray(end);
      typeBytes = 1;
    }
  });
}

export async function startCounter(databaseUrl: string): Promise<{ url: string; statements: string[] }> {
  const statements: string[] = [];
  const server = createServer({ noDelay: true }, (client) => {
    const prepared = new Map<string, string>();
    joinTo(client, Number(new URL(databaseUrl).port)).setNoDelay();
    readMessages(client, (type, [first = "", second = ""]) => {
      if (type === "Q") statements.push(first);
      if (type === "P") prepared.set(first, second);
      if (type === "B") statements.push(prepared.get(second) ?? "");
    });
  });
  return { url: Object.assign(new URL(databaseUrl), { port: await listen(server) }).href, statements };
}
