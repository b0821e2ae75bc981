import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";

export interface Served {
  /** Without a trailing slash. */
  url: string;
  server: Server;
  /** Also drops open connections, such as long polls and streams. */
  close: () => Promise<void>;
}

/** An HTTP server on a free loopback port. A handler that throws answers 500 with the error. */
export async function serve(
  handler: (req: IncomingMessage, res: ServerResponse, body: Buffer) => unknown,
): Promise<Served> {
  const server = createServer((req, res) => {
    buffer(req)
      .then((body) => handler(req, res, body))
      .catch((error: unknown) => {
        if (res.headersSent) res.destroy();
        else res.writeHead(500).end(String(error));
      });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    server,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}
