import { once } from "node:events";
import { createServer } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import type { Intake } from "../chat/messenger.ts";
import type { Services } from "../chat/services.ts";

export interface HttpServer {
  url: string;
  close(): Promise<void>;
}

export async function startHttp(services: Services, intake: Intake): Promise<HttpServer> {
  const { DEPUTY_HOST: host, DEPUTY_PORT: port } = services.config;
  const app = new Hono();
  for (const { webhook } of services.messengers.values()) {
    if (webhook) app.post(webhook.path, (context) => webhook.handle(context.req.raw, intake));
  }
  const listener = getRequestListener(app.fetch, { overrideGlobalObjects: false });
  const server = createServer((request, response) => void listener(request, response)).listen(port, host);
  await once(server, "listening");
  const address = server.address();
  return {
    url: `http://${host}:${typeof address === "object" ? address?.port : port}`,
    async close() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}
