import { createSocket } from "node:dgram";
import { once } from "node:events";
import { type Answer, decode, encode } from "dns-packet";

const NO_SUCH_NAME = 3;

/** A DNS server on loopback. `zone` is asked for all the records of a name, at every question. */
export async function serveDns(
  zone: (name: string, type: string) => Answer[],
): Promise<{ address: string; close: () => void }> {
  const socket = createSocket("udp4", (message, sender) => {
    const { id, questions = [] } = decode(message);
    const { name, type } = questions[0] ?? { name: "", type: "" };
    const records = zone(name.toLowerCase(), type);
    const answers = records.filter((record) => record.type === type);
    const flags = records.length > 0 ? 0 : NO_SUCH_NAME;
    socket.send(encode({ type: "response", id, flags, questions, answers }), sender.port, sender.address);
  });
  await once(socket.bind(0, "127.0.0.1"), "listening");
  return { address: `127.0.0.1:${socket.address().port}`, close: () => socket.close() };
}
