import { expect, it, onTestFinished } from "vitest";
import { follow } from "../../../src/channels/terminal/follow.ts";
import { openChat } from "../../../src/channels/terminal/inbound.ts";
import type { ChatEvent } from "../../../src/channels/terminal/wire.ts";
import { withConnection } from "../../../src/db/connection.ts";
import { HOUR_MS } from "../../../src/time/time.ts";
import { signInAs } from "../../support/console.ts";
import { startStage } from "../../support/deputy.ts";

it("says that a chat is busy as soon as its run is queued, with no timer to look again", async () => {
  const stage = await startStage();
  // With no worker, nothing that the run does can be what tells of it.
  await stage.restart("gateway");
  const send = await signInAs(stage, "ann");
  const leaving = new AbortController();
  const never = { busy: HOUR_MS, idle: HOUR_MS };
  const events = follow(stage.services, await openChat(stage.db, "console", "ann"), "0", leaving.signal, never);
  onTestFinished(async () => {
    leaving.abort();
    await events.return(undefined);
  });
  async function next(type: string): Promise<ChatEvent> {
    const { value, done } = await events.next();
    if (done) throw new Error("The chat is no longer followed.");
    return value.type === type ? value : next(type);
  }
  expect(await next("state")).toMatchObject({ busy: false });

  // The message shows before its run exists, as it does on a busy database.
  const { sending } = await withConnection(stage.env.DATABASE_URL, async (client) => {
    await client.query("BEGIN; LOCK runs IN SHARE MODE");
    const sent = send("POST", "/api/chat/console/messages", { key: "k1", text: "Think hard" });
    await next("message");
    return { sending: sent };
  });
  expect((await sending).ok).toBe(true);
  expect(await next("state")).toMatchObject({ busy: true });
});
