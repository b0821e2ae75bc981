// A TCP proxy on loopback between one worker and Postgres, which tells what replies of the model the worker tries to save.
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { pipeline } from "node:stream";
import { afterTest } from "../support/database.ts";

/** From a reply's entry in the transcript. A preview's words also pass through Postgres, but without this. */
const REPLY_ENTRY = "assistant";
/** Postgres ends its answer with this, unless the statement failed. */
const CARRIED_OUT = "SELECT ";

export async function startWiretap(target: string) {
  const { hostname, port } = new URL(target);
  const sockets = new Set<Socket>();
  let saves: string[] | undefined;

  const server = createServer({ allowHalfOpen: true, noDelay: true }, (near) => {
    const far = connect({ host: hostname, port: Number(port), noDelay: true });
    sockets.add(near.on("close", () => sockets.delete(near)));
    pipeline(near, far, () => {});
    pipeline(far, near, () => {});
    near.on("data", (statement: Buffer) => {
      if (saves && statement.includes(REPLY_ENTRY))
        far.once("data", (answer: Buffer) => answer.includes(CARRIED_OUT) && saves?.push(statement.toString()));
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  afterTest(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });

  return {
    url: Object.assign(new URL(target), { port: (server.address() as AddressInfo).port }).href,

    /** Until then, the list gets each statement with a reply, once Postgres has carried it out. */
    listen(until: Promise<unknown>): string[] {
      void until.then(() => (saves = undefined));
      return (saves = []);
    },
  };
}
