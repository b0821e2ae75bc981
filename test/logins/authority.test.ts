import { describe, expect, it } from "vitest";
import { HOUR_MS } from "../../src/time/time.ts";
import { askAsPeer } from "../db/busy-install.ts";
import { signInAs } from "../support/console.ts";
import { GROUP, say, sayInGroup } from "../support/conversation.ts";
import { ANN, BOB, BOSS, call, order } from "../support/deputy.ts";
import { until } from "../support/until.ts";
import { answerTo, linkIn, openTracker, startTracker } from "./tracker.ts";

const HOURLY = { agent: "desk", prompt: "call tracker_mine", every: "1h" };

describe("a personal connection", () => {
  it("has a person sign in, then confirm on a card that names the account, and keeps the call if the login is revoked meanwhile", async () => {
    const { stage, telegram, provider, tracker, signIn } = await openTracker();
    await signIn(ANN, "ann.t", linkIn(await answerTo(stage, ANN, "call tracker_close", "Sign in to")));
    const card = await telegram.sees(ANN, "Confirmation needed");
    expect(card.text).toContain("ann.t");
    expect(tracker.calls).toEqual([]);

    provider.expire("ann.t", { forGood: true });
    await telegram.taps(ANN, card, "Confirm");
    await signIn(ANN, "ann.t", linkIn(await telegram.sees(ANN, "no longer accepts your login")));
    await telegram.sees(ANN, "Heard: close for ann.t");
    await stage.settled();
    expect(tracker.calls).toEqual(["ann.t close"]);
    expect(card.text).toContain("Done");
    expect(telegram.in(BOSS).filter(({ buttons }) => buttons.length > 0)).toEqual([]);
  });

  it("neither joins nor honours a card that was for another account", async () => {
    const { stage, telegram, tracker, signIn } = await openTracker();
    await signIn(ANN, "ann.t");
    const first = await answerTo(stage, ANN, "call tracker_close", "Confirmation needed");
    await signIn(ANN, "admin.t");
    const second = await answerTo(stage, ANN, "call tracker_close", "Confirmation needed[^]*admin.t");
    await telegram.taps(ANN, first, "Confirm");
    await telegram.sees(ANN, /Heard.*another account/s);
    await telegram.taps(ANN, second, "Confirm");
    await stage.settled();
    expect(tracker.calls).toEqual(["admin.t close"]);
  });

  it("in a group, sends the link in private and has even a read confirmed", async () => {
    const { stage, telegram, tracker, signIn } = await openTracker();
    await sayInGroup(stage, BOSS, "/agent desk");
    await sayInGroup(stage, ANN, "call tracker_mine");
    await signIn(ANN, "ann.t", linkIn(await telegram.sees(ANN, "Sign in to")));
    const card = await telegram.sees(GROUP, "Confirmation needed");
    expect([tracker.calls, telegram.in(GROUP).filter(linkIn)]).toEqual([[], []]);
    await telegram.taps(ANN, card, "Confirm");
    await telegram.sees(GROUP, "Heard: mine for ann.t");
  });

  it("in a group, is not confirmed by confirming a read on the team's account", async () => {
    const { stage, telegram, tracker, signIn } = await openTracker();
    await stage.connect("shop", { orders: { readOnly: true, run: () => "three orders" } });
    await stage.api("PATCH", "/api/agents/desk", { allTools: true, callers: { "team:bob": { tools: [] } } });
    await sayInGroup(stage, BOSS, "/agent desk");
    await signIn(ANN, "ann.t");
    const steps = [call("shop_orders"), call("tracker_mine")];
    stage.model.script = ({ messages }) => steps[messages.filter(({ role }) => role === "tool").length] ?? "Done.";
    await say(stage, BOB, "Look at the orders.", { chat: GROUP });
    await sayInGroup(stage, ANN, "Go on.");
    await telegram.taps(ANN, await telegram.sees(GROUP, "Confirmation needed"), "Confirm");
    await telegram.sees(GROUP, "uses the requester's own account");
    expect(tracker.calls).toEqual([]);
  });

  it("in a group, is not confirmed by confirming a read on another of the person's accounts", async () => {
    const { stage, telegram, provider, tracker, signIn } = await openTracker();
    const mail = await startTracker(provider);
    await stage.api("POST", "/api/connections", {
      id: "mail",
      url: mail.url,
      login: "personal",
      trustAnnotations: true,
    });
    for (const [userId, user] of [
      [BOSS, "boss.t"],
      [ANN, "ann.t"],
    ] as const) {
      const link = linkIn(await answerTo(stage, userId, "/connect mail", "/authorization"));
      await answerTo(stage, userId, `/connect ${provider.authorize(link, user)}`, "Connected to mail");
    }
    await signIn(ANN, "ann.t");
    await stage.api("PATCH", "/api/agents/desk", { allTools: true });
    await sayInGroup(stage, BOSS, "/agent desk");
    const steps = [call("tracker_mine"), call("tracker_mine", { page: 2 }), call("mail_mine")];
    stage.model.script = ({ messages }) => steps[messages.filter(({ role }) => role === "tool").length] ?? "Done.";
    await sayInGroup(stage, ANN, "Go on.");
    await telegram.taps(ANN, await telegram.sees(GROUP, "Confirmation needed"), "Confirm");
    await telegram.sees(GROUP, "mail_mine uses the requester's own account");
    expect([tracker.calls, mail.calls]).toEqual([["ann.t mine", "ann.t mine"], []]);
  });

  it("lets a script wait for a sign-in, and puts the calls that waited on one card", async () => {
    const { stage, telegram, tracker, signIn } = await openTracker();
    const code = "await Promise.all([1, 2].map((id) => tools.tracker_close({ id }))); return tools.tracker_mine({});";
    const card = await answerTo(stage, ANN, order("run_script", { code }), "Sign in to");
    // Both wait from the start, however soon she signs in.
    const { payload } = await stage.db.decision.findFirstOrThrow({ where: { status: "pending" } });
    expect(payload).toMatchObject({ calls: [{ args: '{"id":1}' }, { args: '{"id":2}' }] });
    expect(await stage.db.loginAttempt.count({ where: { personId: "ann" } })).toBe(1);
    await signIn(ANN, "ann.t", linkIn(card));
    await telegram.taps(ANN, await telegram.sees(ANN, "tracker_close, 2 times"), "Confirm all");
    await telegram.sees(ANN, "Heard: mine for ann.t");
    expect(tracker.calls).toEqual(["ann.t close", "ann.t close", "ann.t mine"]);
  });

  it("cannot have a key in its address, which would go with everyone's calls", async () => {
    const { stage, tracker } = await openTracker();
    const keyed = { id: "keyed", url: `${tracker.url}?access_token=the-owners`, login: "personal" };
    const { error } = (await stage.api("POST", "/api/connections", keyed)).body;
    expect(error).toMatch(/^url: .*everyone's calls/);
    expect(error).not.toContain("the-owners");
  });

  it("is refused to a peer", async () => {
    const { stage, tracker } = await openTracker();
    const { token } = (await stage.api("POST", "/api/peers", { user: "ci" })).body;
    await askAsPeer(stage, token, "send", { agent: "desk", message: "call tracker_mine" });
    await stage.settled();
    expect(stage.model.requests.at(-1)?.last.text).toMatch(/^Refused/);
    expect(tracker.calls).toEqual([]);
  });
});

describe("a job", () => {
  async function openJobs() {
    const opened = await openTracker();
    const { stage, tracker, signIn } = opened;
    await signIn(ANN, "ann.t");
    /** The calls that an hour brings. */
    async function anHour() {
      await stage.advance(HOUR_MS);
      await stage.settled();
      return tracker.calls.splice(0);
    }
    return { ...opened, anHour, asAnn: await signInAs(stage, "ann") };
  }

  it("uses its creator's login, but not when someone else runs or resumes it", async () => {
    const { stage, telegram, tracker, asAnn, anHour } = await openJobs();
    await asAnn("POST", "/api/jobs", { id: "digest", ...HOURLY });
    expect(await anHour()).toEqual(["ann.t mine"]);
    await stage.api("POST", "/api/jobs/digest/run");
    await telegram.sees(ANN, /Heard.*someone else started this run/);
    expect((await stage.api("PATCH", "/api/jobs/digest", { prompt: "call tracker_export" })).status).toBe(403);
    expect(tracker.calls).toEqual([]);

    await asAnn("PATCH", "/api/jobs/digest", { paused: true });
    await stage.api("PATCH", "/api/jobs/digest", { paused: false });
    expect(await anHour()).toEqual([]);
    await telegram.taps(ANN, await telegram.sees(ANN, "May the job digest use your own account"), "Confirm");
    expect(await anHour()).toEqual(["ann.t mine"]);
  });

  it("for a group uses the login once its creator has confirmed that version", async () => {
    const { stage, telegram, anHour, asAnn } = await openJobs();
    await sayInGroup(stage, BOSS, "/agent desk");
    await sayInGroup(stage, ANN, order("jobs_create", HOURLY));
    const card = await telegram.sees(GROUP, `Answers seen by: the telegram group ${GROUP}`);
    for (const other of [BOSS, BOB]) expect(await telegram.taps(other, card, "Confirm")).toContain("not yours");
    expect(await anHour()).toEqual([]);
    await telegram.taps(ANN, card, "Confirm");
    expect(await anHour()).toEqual(["ann.t mine"]);

    await asAnn("PATCH", `/api/jobs/${(await stage.db.job.findFirstOrThrow()).id}`, { prompt: "call tracker_mine {}" });
    await telegram.sees(ANN, "May the job");
    expect(await anHour()).toEqual([]);
  });

  it("is paused by a lost login, which is said once, and goes on with the next sign-in", async () => {
    const { stage, telegram, provider, signIn, asAnn, anHour } = await openJobs();
    for (const id of ["one", "two"]) await asAnn("POST", "/api/jobs", { id, ...HOURLY });
    await asAnn("POST", "/api/jobs", { id: "other", ...HOURLY, prompt: "hello" });
    provider.expire("ann.t", { forGood: true });
    expect([await anHour(), await anHour()]).toEqual([[], []]);
    expect(await stage.db.job.findMany({ where: { pausedWhy: null } })).toMatchObject([{ id: "other" }]);
    expect(telegram.in(ANN).filter(({ text }) => text.includes("jobs that need it are paused"))).toHaveLength(1);

    await signIn(ANN, "ann.t");
    await until(async () => (await stage.db.job.count({ where: { pausedWhy: null } })) === 3);
    expect(await anHour()).toEqual(["ann.t mine", "ann.t mine"]);
    await answerTo(stage, ANN, "/disconnect tracker", "jobs that need it are paused");
  });
});
