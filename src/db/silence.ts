// A network can lose a connection and tell neither side. A time limit on statements would find that out, but would also
// end those that are rightly slow. So when an answer is late, Postgres is asked on a new connection whether one is coming.
import { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import type pg from "pg";

/** A server that cannot be asked may only be slow, so a statement is given up after this many tries. */
const MAX_UNANSWERED = 5;

export interface Watch {
  /** How long nothing must pass over the connection before it is looked into. */
  quietMs: number;
  /** Whether Postgres is still working on this connection's statement. Throws if Postgres cannot be reached. */
  isWorking: () => Promise<boolean>;
}

/** Breaks the connection once it has gone silent, which fails its statement. One in steady use costs nothing. */
export function watchForSilence(client: pg.Client, { quietMs, isWorking }: Watch): void {
  const socket = client.connection.stream;
  if (!(socket instanceof Socket)) return;
  let isPinging = false;
  let unanswered = 0;

  const onQuiet = async (): Promise<void> => {
    const isIdle = "readyForQuery" in client && client.readyForQuery === true;
    // Closing waits for the other side too.
    if (socket.writableEnded) return void socket.destroy();
    // A ping inside a transaction would keep Postgres from ending one that has stalled.
    if (isIdle) return client.getTransactionStatus() === "I" ? ping() : undefined;

    const readBefore = socket.bytesRead;
    const expected = !isPinging && (await isAnswerComing());
    // The answer may be on its way, or unread because this process was held up.
    await sleep(quietMs / 3, undefined, { ref: false });
    if (expected || socket.bytesRead > readBefore) socket.setTimeout(quietMs);
    else socket.destroy(new Error("Postgres stopped answering on this connection"));
  };

  async function ping(): Promise<void> {
    isPinging = true;
    await client.query("").catch(() => {});
    isPinging = false;
  }

  function isAnswerComing(): Promise<boolean> {
    return isWorking().then(
      (working) => {
        unanswered = 0;
        return working;
      },
      () => ++unanswered < MAX_UNANSWERED,
    );
  }

  socket.setTimeout(quietMs).on("timeout", () => void onQuiet());
}
