import { read, utils } from "@e965/xlsx";
import { describe, expect, it } from "vitest";
import { tellRun } from "../../src/runs/inbox.ts";
import { answerTo, openTracker } from "../logins/tracker.ts";
import { SLACK_ANN, SLACK_BOSS, startBoth } from "../support/both.ts";
import { say } from "../support/conversation.ts";
import { ANN, BOB, BOSS, latch, order } from "../support/deputy.ts";
import { spawnDeputy } from "../support/process.ts";
import { serve } from "../support/serve.ts";
import { openShop, setUpShop } from "../support/shop.ts";
import { until } from "../support/until.ts";

const script = (code: string) => order("run_script", { code });
const payEach = (count: number) =>
  script(`for (let to = 1; to <= ${count}; to++) await tools.shop_pay({ to });\nreturn "all paid"`);

async function open(options?: Parameters<typeof openShop>[0]) {
  const shop = await openShop(options);
  const heard = () => shop.model.requests.at(-1)?.last.text;
  /** What the model hears of a script that needs nobody. */
  const run = (code: string) => say(shop.stage, ANN, script(code)).then(heard);
  const paid = () => shop.shop.calls.filter(({ name }) => name === "pay").map(({ args }) => args.to);
  return { ...shop, heard, run, paid };
}

describe("a script's calls", () => {
  it("stop once their results pass the limit, even if they were asked for together", async () => {
    const { stage, run } = await open();
    const page = "x".repeat(3_300_000);
    const archive = await stage.connect("archive", { page: { readOnly: true, run: () => page } });
    const heard = await run("await Promise.all(Array.from({ length: 30 }, (_, n) => tools.archive_page({ n })))");
    expect(archive.calls).toHaveLength(20);
    expect(heard).toMatch(/limit of 64,000,000 characters of results[\s\S]*archive_page, done: 20/);
  });

  it("are judged, audited and shown in the run's tree, and cost no model call", async () => {
    const { stage, api, model, run, shown } = await open();
    const rule = { tools: ["shop_refund"], when: "args.amount > 5", effect: "deny", reason: "Too much." };
    await api("POST", "/api/policies", { id: "cap", scope: "company", ...rule });
    const code = `console.log(await tools.shop_orders());
      for (const amount of [1, 8, 9]) console.log(await tools.shop_refund({ amount }).catch(({ message }) => message))`;
    expect(await run(code)).toMatch(/^three orders\nrefunded\nshop_refund: Refused.*Too much[\s\S]*refused: 2/);
    expect(model.requests).toHaveLength(2);
    expect(shown(ANN).match(/^Refused/gm)).toHaveLength(1);

    const { id } = await stage.db.run.findFirstOrThrow();
    const { calls } = (await api("GET", `/api/runs/${id}`)).body;
    expect(calls.map((call) => [call.tool, call.status, call.verdicts[0].verdict, call.script, call.code])).toEqual([
      ["run_script", "done", "allow", undefined, undefined],
      ["shop_orders", "done", "allow", calls[0].id, undefined],
      ["shop_refund", "done", "allow", calls[0].id, undefined],
      ["shop_refund", "refused", "refuse", calls[0].id, undefined],
      ["shop_refund", "refused", "refuse", calls[0].id, undefined],
    ]);
    expect(await stage.db.scriptResult.count()).toBe(0);
  });

  it.each([
    [
      "a new policy",
      "POST /api/policies",
      { id: "no", scope: "company", tools: ["lab_*"], effect: "deny", reason: "No." },
      "refuse",
    ],
    ["a narrower row", "PATCH /api/agents/desk", { callers: { team: { tools: ["run_script"] } } }, "refuse"],
    ["an edit that forbids nothing", "PATCH /api/agents/desk", { instructions: "Be brief." }, "allow"],
  ])("each get one verdict, by the rules after %s made during the one before", async (_edit, route, body, verdict) => {
    const { stage, api, run } = await open({ desk: { allTools: true, callers: { team: { tools: "*" } } } });
    const [method, path] = route.split(" ");
    const look = async ({ n }) => (n === 2 && (await api(method, path, body)), "seen");
    const lab = await stage.connect("lab", { look: { readOnly: true, run: look } });
    await run("for (const n of [1, 2, 3]) await tools.lab_look({ n })");
    const events = await stage.db.auditEvent.findMany({ where: { type: "tool_verdict" }, orderBy: { id: "asc" } });
    expect(events.map(({ detail }) => detail.verdict)).toEqual(["allow", "allow", "allow", verdict]);
    expect(lab.calls).toHaveLength(verdict === "allow" ? 3 : 2);
  });

  it("reach exactly the run's tools, and no other script", async () => {
    const { run, shop } = await open({ desk: { callers: { team: { tools: ["run_script", "shop_orders"] } } } });
    expect(await run("return Object.keys(tools)")).toBe('["run_script","shop_orders"]');
    expect(await run("await tools.shop_refund()")).toMatch(/line 1.*Refused/);
    expect(await run(`await files.write("a.txt", "x")`)).toMatch(/files_write: Refused/);
    expect(await run(`await tools.run_script({ code: "1" })`)).toMatch(/cannot start another/);
    expect(shop.calls).toEqual([]);
  });

  it("leave news for their own run without waking a second worker for it", async () => {
    const { stage, run } = await open();
    await run("return 1");
    const { id } = await stage.db.run.findFirstOrThrow();
    const wakes: unknown[] = [];
    await stage.stop();
    for (const status of ["running", "waiting"] as const) {
      await stage.db.run.update({ where: { id }, data: { status, endedAt: null } });
      const tx = { db: stage.db, now: new Date(), announce: () => void wakes.push(status) };
      await tellRun(tx, id, { kind: "script", id }, { awaited: false });
    }
    expect(wakes).toEqual(["waiting"]);
  });

  it("list a tool that only the person's own login shows", async () => {
    const { stage, signIn } = await openTracker();
    await signIn(ANN, "ann.t");
    expect((await answerTo(stage, ANN, script(`return "tracker_audit" in tools`), "^Heard")).text).toContain("true");
  });

  it("stop at the limit on identical calls", async () => {
    const { run, shop, api } = await open();
    await api("POST", "/api/policies", { id: "few", scope: "company", limits: { identicalCalls: 2 } });
    expect(await run("for (;;) await tools.shop_refund({ id: 1 })")).toMatch(/limit of 2 identical/);
    expect(shop.calls).toHaveLength(2);
  });

  it("give a REST call's whole body, of which the model gets valid JSON", async () => {
    const issues = Array.from({ length: 30 }, (_, number) => ({ number, body: "x".repeat(40_000) }));
    const paths = { "/issues": { get: { operationId: "issues", responses: {} } } };
    const document = { openapi: "3.0.0", info: { title: "t", version: "1" }, paths };
    const server = await serve((req, res) => {
      res.setHeader("content-type", "application/json").setHeader("link", "<next>");
      res.end(JSON.stringify(req.url === "/issues" ? issues : document));
    });
    const { stage, api, run, heard } = await open();
    await api("POST", "/api/connections", { id: "git", openapi: `${server.url}/api.json`, baseUrl: server.url });
    expect(await run("return (await tools.git_issues()).at(-1).number")).toBe("29");
    await say(stage, ANN, order("git_issues"));
    expect(JSON.parse(heard()?.split("\n").at(-1) ?? "").part.at(-1)).toBe("… 29 more of 30 items");
    await server.close();
  });

  it("wait for a question's answer and for a subagent's", async () => {
    const { run, tap, heard } = await open();
    await run(`return [await tools.ask_requester({ question: "Colour?", options: ["Green"] }),
      await tools.spawn({ request: "hello" })]`);
    await tap(ANN, "Green");
    expect(heard()).toMatch(/Green.*Echo: hello/);
  });

  it("are listed beside an error and its line", async () => {
    const { run } = await open();
    expect(await run("await tools.shop_refund({ id: 1 });\nconsole.log('half way');\nnull.total")).toMatch(
      /failed on line 3. TypeError[\s\S]*shop_refund, done: 1 \({"id":1}\)\nIt logged:\nhalf way/,
    );
  });
});

describe("a script that is held", () => {
  it("makes one card of the calls that it holds together, with its code, and asks the model once", async () => {
    const { run, cards, tap, heard, paid, model } = await open();
    await run("return Promise.all([1, 2, 3].map((to) => tools.shop_pay({ to })))");
    expect(cards(BOSS).map(({ text }) => text)).toEqual([expect.stringMatching(/3 calls[\s\S]*Promise\.all/)]);
    await tap(BOSS, "Approve all");
    expect(heard()).toBe('["paid 1","paid 2","paid 3"]');
    expect(paid()).toEqual([1, 2, 3]);
    expect(model.requests).toHaveLength(2);
  });

  it("takes one tap for a loop, which covers that tool in that execution only", async () => {
    const { stage, run, cards, tap, heard, paid } = await open();
    await stage.connect("bank", { wire: () => "wired" });
    await run(`for (const to of [1, 2, 3, 4]) await tools.shop_pay({ to }); return tools.bank_wire()`);
    expect(cards(BOSS)[0]?.text).toContain("up to 100 more calls of shop_pay");
    await tap(BOSS, "Approve the rest");
    expect(paid()).toEqual([1, 2, 3, 4]);

    await say(stage, ANN, order("shop_pay", { to: 5 }));
    await run("await tools.shop_pay({ to: 6 })");
    expect(cards(BOSS, "Approve the rest")).toHaveLength(2);
    await tap(BOSS, "Deny");
    expect(heard()).toMatch(/line 1.*Denied by Boss/);
    await tap(BOSS, "Deny");
    await tap(BOSS, "Approve");
    expect(heard()).toMatch(/earlier call run_script[\s\S]*wired/);
    expect(paid()).toEqual([1, 2, 3, 4]);
    expect(await stage.db.approval.count({ where: { preapprovals: { isEmpty: false } } })).toBe(3);
    expect(await stage.db.preapproval.count()).toBe(0);
  });

  it("takes one tap for a loop on Slack too", async () => {
    const { stage, slack } = await startBoth();
    await stage.person({ id: "boss", name: "Boss", role: "owner", slackId: SLACK_BOSS });
    const { shop } = await setUpShop(stage);
    await slack.commands(SLACK_ANN, "agent desk").done;
    slack.says(SLACK_ANN, payEach(3));
    slack.taps(SLACK_BOSS, await slack.sees(SLACK_BOSS, /to <= 3.*up to 100 more calls/s), "Approve the rest");
    await slack.sees(SLACK_ANN, "Heard: all paid");
    await slack.sees(SLACK_BOSS, "Approved by Boss. Done.");
    await until(() => slack.in(SLACK_ANN).every(({ text }) => !text.includes("Running a script")));
    expect(shop.calls.map(({ args }) => args.to)).toEqual([1, 2, 3]);
  });

  it.each([
    ["returns", "return 'paid three'", /^paid three\n.*\n- shop_pay, not made again.*: 1 \({"to":1}\)]$/],
    ["fails", "null.total", /shop_pay, done: 2 .*\n- shop_pay, not made again.*: 1 \({"to":1}\)$/],
  ])("runs identical calls once, and the model is told so when it %s", async (_, end, told) => {
    const { stage, api, run, tap, heard, paid } = await open();
    await run(`await Promise.all([1, 1, 2].map((to) => tools.shop_pay({ to })));\n${end}`);
    await tap(BOSS, "Approve all");
    expect(paid()).toEqual([1, 2]);
    expect(heard()).toMatch(told);
    const { calls } = (await api("GET", `/api/runs/${(await stage.db.run.findFirstOrThrow()).id}`)).body;
    expect(calls.map(({ joins }) => joins)).toEqual([undefined, undefined, calls[1].id, undefined]);
  });

  it("asks again past the count that the card stated", async () => {
    const { stage, cards, tap, paid } = await open();
    await say(stage, ANN, payEach(103));
    await tap(BOSS, "Approve the rest");
    expect(paid()).toHaveLength(101);
    expect(cards(BOSS)).toHaveLength(1);
  });

  it("holds no worker, and goes on after a restart with what it had read, drawn and seen on the clock", async () => {
    const { stage, run, tap, shop, heard } = await open({ env: { DEPUTY_WORKER_SLOTS: "1" } });
    await run(`await files.write("n.txt", "1");
      const seen = [await files.text("n.txt"), Math.random(), Date.now()];
      await Promise.all([files.write("n.txt", "2"), tools.shop_refund({ seen })]);
      await tools.shop_pay({ to: 1 });
      return seen`);
    expect(await say(stage, BOB, "hello")).toHaveLength(1);
    await stage.advance(20 * 3_600_000);
    await stage.restart();
    await tap(BOSS, "Approve");
    expect(shop.calls.map(({ name }) => name)).toEqual(["refund", "pay"]);
    expect(JSON.parse(heard() ?? "")).toEqual(shop.calls[0]?.args.seen);
  });

  it("still lists what it had done if it fails before it is back where it waited", async () => {
    const { stage, run, tap, heard } = await open();
    await run("await tools.shop_refund({ id: 1 }); await tools.shop_pay({ to: 1 })");
    await stage.db.script.updateMany({ data: { code: "await tools.shop_orders()" } });
    await tap(BOSS, "Approve");
    expect(heard()).toMatch(/another path[\s\S]*shop_refund, done: 1\n- shop_pay, done: 1/);
  });

  it("shares an identical call that already waits in its session", async () => {
    const { stage, run, cards, tap, paid, shown } = await open();
    await say(stage, ANN, order("shop_pay", { to: 1 }));
    await run(`return "script got " + await tools.shop_pay({ to: 1 })`);
    expect(cards(BOSS)).toHaveLength(1);
    await tap(BOSS, "Approve");
    expect(shown(ANN)).toContain("script got paid 1");
    expect(paid()).toEqual([1]);
    expect(await stage.db.run.count({ where: { status: { not: "done" } } })).toBe(0);
  });

  it("makes no more calls once its run may no longer script", async () => {
    const { stage, api, tap, heard, paid } = await open();
    await say(stage, ANN, payEach(3));
    await api("PATCH", "/api/agents/desk", { callers: { team: { tools: ["shop_*"] } } });
    await tap(BOSS, "Approve the rest");
    expect(heard()).toMatch(/may no longer run scripts/);
    expect(paid()).toEqual([1]);
  });

  it("is itself held where a policy asks about run_script", async () => {
    const { api, run, tap, heard, shown } = await open();
    await api("POST", "/api/policies", {
      id: "a",
      scope: "company",
      tools: ["run_script"],
      effect: "ask",
      reason: ".",
    });
    await run("return tools.shop_orders()");
    await tap(BOSS, "Approve");
    expect(heard()).toBe("three orders");
    expect(shown(BOSS)).toContain("Done.");
  });
});

describe("a script that is interrupted", () => {
  it("ends at /stop, and the model later learns what it had done", async () => {
    const { stage, telegram } = await open();
    telegram.says(ANN, script("await tools.shop_refund({ id: 1 }); for (;;);"));
    await until(() => stage.db.scriptResult.count());
    await say(stage, ANN, "/stop");
    const [request] = await say(stage, ANN, "What happened?");
    expect(request?.text).toContain("was stopped. Its calls:\n- shop_refund, done: 1");
    expect(await stage.db.scriptResult.count()).toBe(0);
  });

  it("is stopped with its last read on record, and with identical calls counted once", async () => {
    const { stage, api, telegram, run, cards } = await open();
    await run("await Promise.all([1, 1].map((to) => tools.shop_pay({ to }))); await tools.shop_orders(); for (;;);");
    await telegram.taps(BOSS, await until(() => cards(BOSS)[0]), "Approve");
    const { runId } = await until(() => stage.db.call.findFirst({ where: { tool: "shop_orders" } }));
    await say(stage, ANN, "/stop");
    const [request] = await say(stage, ANN, "What happened?");
    expect(request?.text).toMatch(
      /was stopped.*\n- shop_pay, done: 1\n- shop_pay, not made again.*\n- shop_orders, done: 1/,
    );
    expect((await api("GET", `/api/runs/${runId}`)).body.calls.at(-1)).toMatchObject({ status: "done" });
  });

  it("goes on after kill -9, with the call that was under way thrown into it as unknown", async () => {
    const { stage, telegram } = await open();
    const never = latch();
    const bank = await stage.connect("bank", {
      note: { destructive: false, run: async ({ n }) => (n === 2 ? never.opened.then(() => "") : "noted") },
    });
    await stage.stop();
    const first = spawnDeputy(stage.env);
    const code = `for (const n of [1, 2, 3]) console.log(await tools.bank_note({ n }).catch((error) => error.message))`;
    telegram.says(ANN, script(code));
    await until(() => bank.calls.length === 2, 30_000);
    await first.end();
    spawnDeputy(stage.env);
    const { text } = await telegram.sees(ANN, "Heard:", 30_000);
    expect(text).toMatch(/noted\s+bank_note: Outcome unknown.*\s+noted/);
    expect(bank.calls.map(({ args }) => args.n)).toEqual([1, 2, 3]);
    never.open();
  });
});

describe("a script's files", () => {
  const lines = Array.from({ length: 5000 }, (_, n) => `0${n};${(n % 28) + 1}.0${(n % 2) + 1}.2026;1,25`);
  const document = { name: "sales.csv", data: Buffer.from(["Sales", "Code;Day;Amount", ...lines].join("\r\n")) };

  it("turn a large table, of which the model saw only the start, into a workbook and a chart", async () => {
    const { stage, telegram, model } = await open();
    const code = `const rows = await files.rows("sales.csv");
      const totals = Object.entries(Object.groupBy(rows, ({ Day }) => Day.slice(0, 7)))
        .map(([month, all]) => ({ month, total: all.reduce((sum, { Amount }) => sum + Amount, 0) }));
      await files.write("totals.xlsx", totals);
      const series = [{ name: "Total", values: totals.map(({ total }) => total) }];
      await tools.visualize({ kind: "bar", labels: totals.map(({ month }) => month), series });
      return [rows[1].Code, (await files.text("sales.csv")).length]`;
    const caption = `\n${script(code)}\n${order("show_media", { path: "totals.xlsx" })}\n`;
    telegram.sends(ANN, { document }, { caption });
    await telegram.sees(ANN, "Heard:", 60_000);
    await stage.settled();
    expect(model.requests[0]?.last.text).toMatch(/5,000 rows and 3 columns/);
    expect(model.requests[0]?.last.text.length).toBeLessThan(2000);
    expect(model.requests[1]?.text).toContain(`["01",${document.data.length - 5001}]`);
    const [chart, book] = telegram.in(ANN).flatMap(({ file }) => file ?? []);
    expect(chart?.name).toBe("chart.png");
    expect(utils.sheet_to_json(read(book?.data).Sheets.Sheet1 ?? {})).toEqual([
      { month: "2026-01", total: 3125 },
      { month: "2026-02", total: 3125 },
    ]);
  });

  it("are read whole, even one that begins like a REST call's result", async () => {
    const { run } = await open();
    expect(await run(`await files.write("a.txt", "HTTP 200\\nok"); return files.text("a.txt")`)).toBe("HTTP 200\nok");
  });

  it("are shown as text to a run that cannot script", async () => {
    const { telegram, model } = await open({ desk: { callers: { team: { tools: ["files_read"] } } } });
    telegram.sends(ANN, { document });
    expect((await until(() => model.requests[0], 30_000)).last.text).toContain(lines[1000]);
  });

  it("go to a chat with no formula, however they were written", async () => {
    const { run, telegram } = await open();
    await run(`await files.write("a.csv", "name,sum\\n=1+1,-5"); await tools.show_media({ path: "a.csv" })`);
    expect(String(telegram.in(ANN).find(({ file }) => file)?.file?.data)).toBe("name,sum\n'=1+1,-5");
  });
});
