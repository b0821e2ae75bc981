import { describe, expect, it } from "vitest";
import { signedRequest } from "../../support/slack-delivery.ts";
import { until } from "../../support/until.ts";
import { ANN, all, DM, receiving, THREAD } from "./adapter.ts";

describe.each(["socket", "http"] as const)("over %s", (mode) => {
  it("acknowledges a message only once it is committed", async () => {
    const { slack, intake } = await receiving(mode);
    let commit: ((result: object) => void) | undefined;
    intake.accept = () => new Promise((resolve) => (commit = resolve));
    const { deliveries, done } = slack.says("UANN", "hello");
    await until(() => commit);
    // A round trip to the stand-in, which an early acknowledgement would have beaten.
    await fetch(`${slack.url}/none`);
    expect(deliveries[0]?.acked).toBe(false);
    commit?.({});
    await done;
    expect(deliveries[0]).toMatchObject({ acked: true, attempts: 1 });
  });

  it("gets a message again after a failed commit, and logs none of its text", async () => {
    const { slack, intake, got, logged } = await receiving(mode);
    const accept = intake.accept.bind(intake);
    intake.accept = () => {
      intake.accept = accept;
      return Promise.reject(new Error("could not store: secret plan"));
    };
    const { deliveries, done } = slack.says("UANN", "secret plan");
    await done;
    expect(deliveries[0]).toMatchObject({ acked: true, attempts: 2 });
    expect(got).toMatchObject([{ said: { text: "secret plan" } }]);
    expect(logged.join()).toContain("slack_not_acknowledged");
    expect(logged.join()).not.toMatch(/secret plan|xoxb|xapp/);
  });

  it("takes a retry of an event that it never saw", async () => {
    const { slack, got } = await receiving(mode);
    await slack.emit({ ...slack.record("UANN", "hello"), type: "message", channel_type: "im" }, 1).done;
    expect(got).toMatchObject([{ kind: "message", at: DM, addressed: true, from: { userId: ANN } }]);
  });

  it("reads a slash command, and a bare one as help", async () => {
    const { slack, got } = await receiving(mode);
    await slack.commands("UANN", "Remember I like\ntea").done;
    await slack.commands("UANN", "", { chat: "C1" }).done;
    expect(got).toMatchObject([
      { kind: "command", name: "remember", argument: "I like\ntea", at: DM },
      { kind: "command", name: "help", argument: "", at: { chat: "C1" } },
    ]);
  });

  it("answers in private a command from a channel that it is not in, and says so", async () => {
    const { slack, got } = await receiving(mode);
    slack.closedChannels.add("C2");
    const delivery = slack.commands("UANN", "me", { chat: "C2" });
    await delivery.done;
    expect(got[0]?.at).toEqual(DM);
    expect(delivery.answer?.text).toContain("direct messages");
  });

  it("passes on a tap, and shows its toast to the tapper alone", async () => {
    const { slack, messenger, intake, got } = await receiving(mode);
    intake.accept = async (inbound) => {
      got.push(inbound);
      return { toast: "Not yours to decide." };
    };
    const card = { lines: ["Merge?"], buttons: [[{ label: "Approve", action: "approve:7" }]] };
    const [sent] = await all(messenger.send(THREAD, { kind: "card", card }));
    slack.taps("UBOB", await slack.sees("C1", "Merge?"), "Approve");
    expect(await slack.sees("C1", "Not yours")).toMatchObject({ onlyFor: "UBOB", thread: THREAD.thread });
    expect(got).toMatchObject([{ kind: "tap", action: "approve:7", messageId: sent?.messageId, at: THREAD }]);
  });

  it("draws the Home tab, counts a tap there as private, and draws it again", async () => {
    const { slack, got } = await receiving(mode);
    slack.opensHome("UANN");
    expect((await until(() => slack.homes.get("UANN"))).text).toBe(`My area\n${ANN}`);
    await slack.tapsHome("UANN", "Undo").done;
    expect(got).toMatchObject([{ kind: "tap", action: "undo:1", at: DM }]);
    await until(() => slack.calls.filter(({ method }) => method === "views.publish").length === 2);
  });
});

describe("the HTTP endpoint", () => {
  const json = "application/json";

  it("answers Slack's challenge", async () => {
    const { url } = await receiving("http");
    const response = await fetch(signedRequest(url, '{"type":"url_verification","challenge":"abc"}', json));
    expect(await response.json()).toEqual({ challenge: "abc" });
  });

  it("refuses what is unsigned, altered, stale, malformed or huge", async () => {
    const { slack, url, got } = await receiving("http");
    const body = JSON.stringify({ event: { ...slack.record("UANN", "hello"), type: "message" } });
    const requests = [
      new Request(url, { method: "POST", body }),
      new Request(signedRequest(url, body, json), { method: "POST", body: body.replace("hello", "other") }),
      signedRequest(url, body, json, Date.now() - 6 * 60_000),
      signedRequest(url, "{", json),
      signedRequest(url, " ".repeat(2 ** 20) + body, json),
    ];
    const responses = await Promise.all(requests.map((request) => fetch(request)));
    expect(responses.map(({ status }) => status)).toEqual([401, 401, 401, 400, 413]);
    expect(got).toEqual([]);
  });
});

describe("the socket", () => {
  it("comes back after refusals to connect, a disconnect before hello and a dropped line", async () => {
    const { slack, messenger, got } = await receiving("socket", (fake) => {
      fake.fail({ method: "apps.connections.open", status: 503 });
      fake.courier.misbehaviours.push("disconnect-before-hello");
    });
    await until(() => messenger.fault());
    await slack.says("UANN", "one").done;
    expect(messenger.fault()).toBeUndefined();
    slack.courier.sockets[0]?.terminate();
    await slack.says("UANN", "two").done;
    expect(got).toHaveLength(2);
    expect(slack.courier).toMatchObject({ connections: 3, sockets: { length: 1 } });
  });

  it("replaces a connection that stops answering pings, and closes it", async () => {
    const { slack } = await receiving("socket", (fake) => fake.courier.misbehaviours.push("no-pongs"));
    await until(() => slack.courier.connections === 2);
    expect(slack.courier.sockets).toHaveLength(1);
  }, 20_000);

  it("names the token that Slack refuses", async () => {
    const { messenger } = await receiving("socket", (fake) =>
      fake.fail({ method: "apps.connections.open", error: "invalid_auth", times: Infinity }),
    );
    expect(await until(() => messenger.fault())).toBe("Slack answered invalid_auth. Check SLACK_APP_TOKEN.");
  });

  it("acknowledges what it is committing before it stops", async () => {
    const { slack, intake, stop, stopped } = await receiving();
    intake.accept = async () => {
      stop.abort();
      return {};
    };
    const { deliveries } = slack.says("UANN", "last words");
    await stopped;
    await until(() => slack.courier.sockets.length === 0);
    expect(deliveries[0]?.acked).toBe(true);
  });
});
