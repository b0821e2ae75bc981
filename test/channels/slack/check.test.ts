import { expect, it } from "vitest";
import { checkSlack, SCOPES } from "../../../src/channels/slack/check.ts";
import { Event } from "../../../src/channels/slack/payloads.ts";
import { manifest } from "../../support/slack-server.ts";
import { connected } from "./adapter.ts";

it("ships a manifest with exactly the scopes and events that the adapter uses", () => {
  expect(manifest.oauth_config.scopes.bot).toEqual(Object.keys(SCOPES));
  const read = Event.options.flatMap(({ shape: { type } }) => ("options" in type ? type.options : [type.value]));
  const subscribed = manifest.settings.event_subscriptions.bot_events.map((name) => name.split(".")[0]);
  expect(new Set(subscribed)).toEqual(new Set(read));
});

it.each(["socket", "http"] as const)(
  "finds nothing wrong with an app made from the manifest, over %s",
  async (mode) => {
    const { slack } = await connected({ mode });
    expect(await checkSlack(slack.env)).toEqual({
      bot: "@deputy in Example",
      faults: [],
    });
  },
);

it.each([
  [{ SLACK_BOT_TOKEN: "xoxb-wrong" }, "SLACK_BOT_TOKEN was refused", "OAuth & Permissions"],
  [{ SLACK_BOT_TOKEN: "xapp-test" }, "not a bot token", "xoxb-"],
  [{ SLACK_APP_TOKEN: "xapp-wrong" }, "SLACK_APP_TOKEN was refused", "connections:write"],
  [{ SLACK_APP_TOKEN: undefined }, "no message can arrive", "App-Level Token"],
])("says what is wrong with %o, and how to fix it", async (changes, problem, fix) => {
  const { slack } = await connected();
  expect((await checkSlack({ ...slack.env, ...changes })).faults).toEqual([
    { problem: expect.stringContaining(problem), fix: expect.stringContaining(fix) },
  ]);
});

it("names a missing scope", async () => {
  const { slack } = await connected();
  slack.scopes.delete("im:write");
  expect((await checkSlack(slack.env)).faults).toMatchObject([{ problem: expect.stringContaining("im:write") }]);
});
