// A TCP proxy on loopback that can fail the way a network does: in silence, with neither side told.
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { afterTest } from "./database.ts";

export type Link = Awaited<ReturnType<typeof startLink>>;

export async function startLink(target: string) {
  const { hostname, port } = new URL(target);
  const sockets = new Set<Socket>();
  let silent = false;

  function keep(socket: Socket): Socket {
    sockets.add(socket);
    return socket.on("error", () => {}).on("close", () => sockets.delete(socket));
  }

  /** A reset is passed on like anything else, for as long as the connection carries anything. */
  function carry(from: Socket, to: Socket): void {
    const reset = () => to.destroy();
    from.on("error", reset);
    from.pipe(to).on("unpipe", () => from.off("error", reset));
  }

  const server = createServer({ allowHalfOpen: true }, (near) => {
    keep(near).setNoDelay();
    if (silent) return;
    const far = keep(connect({ host: hostname, port: Number(port), noDelay: true }));
    carry(near, far);
    carry(far, near);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  function close(): void {
    server.close();
    for (const socket of sockets) socket.destroy();
  }
  afterTest(close);

  /** The connections that are open now never carry anything again. */
  function forget(): void {
    for (const socket of sockets) socket.unpipe().resume();
  }

  return {
    url: Object.assign(new URL(target), { port: (server.address() as AddressInfo).port }).href,
    forget,
    close,
    /** The same, and new connections get no answer either, until `restore`. */
    cut(): void {
      silent = true;
      forget();
    },
    restore(): void {
      silent = false;
    },
  };
}
