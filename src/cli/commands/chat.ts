import { createLog } from "../../config/log.ts";
import { neverProxy } from "../../network/proxies.ts";
import { chatClient } from "../chat/client.ts";
import { chatInteractively } from "../chat/interactive.ts";
import { chatPiped } from "../chat/piped.ts";
import { explainLostDatabase, readConfig } from "../open.ts";
import { findRunning } from "../running.ts";

const DRAIN_MS = 2000;

export async function chat(): Promise<void> {
  const config = readConfig();
  const converse = (url: string): Promise<void> =>
    (process.stdin.isTTY && process.stdout.isTTY ? chatInteractively : chatPiped)(
      chatClient(url, config.DEPUTY_API_TOKEN),
    );
  const running = await findRunning(config);
  if (running) return converse(running.url);

  if (process.stdin.isTTY) console.error("Deputy is not running, so it runs here until you leave.");
  const { startDeputy } = await import("../../app/deputy.ts");
  // On a port of its own, so that it is not in the way of a later `deputy start`.
  const starting = startDeputy({ ...config, DEPUTY_HOST: "127.0.0.1", DEPUTY_PORT: 0 }, createLog("silent"));
  const deputy = await explainLostDatabase(config, starting);
  const { url = "" } = deputy;
  neverProxy(url);
  await converse(url).finally(() => deputy.stop(DRAIN_MS));
}
