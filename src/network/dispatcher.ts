import type { Socket } from "node:net";
import { Agent, buildConnector, type Dispatcher } from "undici";
import { placeOf, proxyFor } from "./proxies.ts";
import { forwards, loginHeader, openTunnel } from "./tunnel.ts";

type Tunnel = (url: URL) => Promise<Socket> | undefined;

function usualTunnel(url: URL): Promise<Socket> | undefined {
  const proxy = proxyFor(url);
  return proxy && openTunnel(proxy, placeOf(url));
}

/** Connects for undici, through the tunnel if there is one. TLS is with the server itself either way. */
export function createConnector(tunnelTo: Tunnel = usualTunnel): buildConnector.connector {
  const connect = buildConnector({});
  return (options, done) => {
    const tunnel = tunnelTo(new URL(`${options.protocol}//${options.host}`));
    if (!tunnel) return connect(options, done);
    tunnel.then(
      (socket) =>
        options.protocol === "https:" ? connect({ ...options, httpSocket: socket }, done) : done(null, socket),
      (error: Error) => done(error, null),
    );
  };
}

/** An undici agent that honours the proxies. A `connect` of one's own must be built on `createConnector`. */
export function createDispatcher(options: Agent.Options = {}): Dispatcher {
  return new Agent({ connect: createConnector(), ...options }).compose((dispatch) => (request, handler) => {
    const url = new URL(request.origin ?? "");
    const proxy = proxyFor(url);
    if (!proxy || !forwards(proxy, url) || request.upgrade) return dispatch(request, handler);
    // Every caller gives its headers as a record.
    const headers = { ...(request.headers as Record<string, string>), host: url.host, ...loginHeader(proxy) };
    return dispatch(
      { ...request, origin: proxy.origin, path: url.origin + request.path, headers, reset: true },
      handler,
    );
  });
}
