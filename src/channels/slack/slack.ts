import { once } from "node:events";
import type { Messenger } from "../../chat/messenger.ts";
import type { Log } from "../../config/log.ts";
import { DAY_MS } from "../../time/time.ts";
import { createClient, type SlackConfig, toSendError } from "./api.ts";
import { Dispatcher } from "./dispatch.ts";
import { download } from "./download.ts";
import { readEarlier } from "./earlier.ts";
import { Outbound } from "./outbound.ts";
import { SlackPreview } from "./preview.ts";
import { createRateLimits } from "./rate-limits.ts";
import { superviseSocket } from "./socket.ts";
import { answerRequest } from "./webhook.ts";
import { splitIdentity, Workspace } from "./workspace.ts";

/** For lookups and previews, which something more important is waiting behind. */
const QUICK_TIMEOUT_MS = 5000;
const SEND_TIMEOUT_MS = 15_000;
const UPLOAD_TIMEOUT_MS = 120_000;

/** Receives by Socket Mode if there is an app token, and otherwise by signed HTTP. */
export function createSlack(config: SlackConfig, log: Log): Messenger {
  const { SLACK_APP_TOKEN: appToken, SLACK_SIGNING_SECRET: signingSecret } = config;
  const client = createClient(config, QUICK_TIMEOUT_MS);
  const workspace = new Workspace(client);
  const dispatcher = new Dispatcher(client, workspace, log);
  const rateLimits = createRateLimits();
  const outbound = new Outbound(
    createClient(config, SEND_TIMEOUT_MS),
    createClient(config, UPLOAD_TIMEOUT_MS),
    workspace,
    rateLimits,
  );

  let linkFault = appToken || signingSecret ? undefined : "Set SLACK_APP_TOKEN, or SLACK_SIGNING_SECRET for HTTP.";
  let tokenFault: string | undefined;
  const checkToken = async (): Promise<void> => {
    const error = await workspace.bot().then(() => undefined, toSendError);
    tokenFault = error?.failure.kind === "rejected" ? `${error.message}. Check SLACK_BOT_TOKEN.` : undefined;
    if (error) log.warn({ reason: error.message }, "slack_sign_in_failed");
  };

  return {
    name: "slack",
    // Slack spreads events over all of an app's connections.
    exclusive: false,
    fault: () => tokenFault ?? linkFault,

    async receive(intake, signal) {
      void checkToken();
      if (appToken) {
        await superviseSocket(
          {
            config,
            appToken,
            log,
            handle: (body) => dispatcher.dispatch(body, intake),
            report: (fault) => {
              linkFault = fault;
            },
          },
          signal,
        );
      } else if (!signal.aborted) await once(signal, "abort");
    },
    webhook:
      signingSecret && !appToken
        ? {
            path: "/slack/events",
            handle: (request, intake) =>
              answerRequest(request, { signingSecret, log, handle: (body) => dispatcher.dispatch(body, intake) }),
          }
        : undefined,

    send: (to, message, resume) => outbound.send(to, message, resume),
    edit: (to, messageIds, card) => outbound.edit(to, messageIds, card),
    whyNotSend: async ({ chat }) =>
      splitIdentity(chat) || (await workspace.isMemberOf(chat)) ? undefined : "It is not in that channel",
    preview: (to, userId) =>
      new SlackPreview({
        threaded: to.thread !== undefined,
        send: (answer, resume) => outbound.send(to, answer, resume),
        openStage: async () => {
          const channel = await workspace.channel(to);
          return { client, rateLimits, channel, thread: to.thread, recipient: splitIdentity(userId) };
        },
      }),

    // A thread is about one thing, unlike a forum's topic.
    followUpMs: DAY_MS,
    commandsLackThread: true,
    download: (attachment, maxBytes, signal) => download(client, config, attachment, maxBytes, signal),
    earlier: (at, range) =>
      readEarlier(client, workspace, at, range).catch((error: unknown) => {
        log.warn({ reason: toSendError(error).message }, "slack_thread_not_read");
        return undefined;
      }),
    invitation: async (code) => `/deputy start ${code}`,
  };
}
