import { beforeAll, describe, expect, it } from "vitest";
import { field, shows, signInAs, useConsole } from "../support/console.ts";
import { say } from "../support/conversation.ts";
import { BOSS, order, type Stage } from "../support/deputy.ts";
import { setUpShop } from "../support/shop.ts";
import { PAGES } from "./pages.ts";

const [DINA, OMAR] = [41, 42];
/** Those of a person who joins, of their agent and restrictions, and of any other record. */
const GENERATED = /.*(\b(dina|omar)-|\b(ann|bob)-agent|[\da-f]{12}).*/g;
const MEMBERS_PAGES = "chat approvals questions jobs preapprovals usage runs me".split(" ");

describe("names, in Chromium", () => {
  const { stage: started, open } = useConsole();
  let stage: Stage;
  let dina: { id: string; agent: string };

  async function join(userId: number, first_name: string) {
    const { code } = (await stage.api("POST", "/api/invitations")).body;
    await say(stage, userId, `/start ${code}`, { from: { id: userId, is_bot: false, first_name } });
    return (await stage.api("GET", "/api/people")).body.people[0];
  }

  beforeAll(async () => {
    const { stage: ready, api, tap, grant } = await setUpShop(started());
    stage = ready;
    dina = await join(DINA, "Dina");
    const omar = await join(OMAR, "Omar");
    const asDina = await signInAs(stage, dina.id);
    const asks = { effect: "ask", reason: "Take care." };
    await api("PATCH", `/api/agents/${dina.agent}`, { tools: ["shop_*", "spawn", "jobs_*", "files_*", "ask_owner"] });
    await api("POST", "/api/policies", {
      id: "p",
      scope: "company",
      tools: ["shop_refund"],
      approver: omar.id,
      ...asks,
    });
    await asDina("POST", "/api/me/restrictions", { tools: ["shop_orders"], ...asks });
    await asDina("POST", "/api/me/restrictions", { tools: ["files_list"], when: "has(args.path)", ...asks });
    await say(stage, DINA, "/restrict deny spawn");
    await api("POST", "/api/preapprovals", {
      for: `person:${dina.id}`,
      tools: ["shop_pay"],
      when: "args.to == 'Bolt'",
    });
    await grant(DINA, order("knowledge_list"));
    await say(stage, DINA, order("dns_lookup"));
    await tap(DINA, "Propose a change");
    await say(stage, DINA, "For the move.");
    await say(stage, DINA, order("ask_owner", { question: "May I?" }));
    await say(stage, DINA, order("shop_refund"));
    await tap(OMAR, "Deny");
    await say(stage, DINA, order("shop_orders"));
    const job = await (await asDina("POST", "/api/jobs", { prompt: "Count the beans", every: "1h" })).json();
    await api("POST", "/api/preapprovals", { for: `job:${job.id}`, tools: ["shop_pay"] });
    await api("PATCH", `/api/agents/${dina.agent}`, { callers: { scheduler: null } });
    await stage.advance(3_600_000).then(stage.settled);
    for (const [n, text] of ["/restrict deny files_write", "/me", order("shop_pay", { to: "Acme" })].entries())
      expect((await asDina("POST", "/api/chat/console/messages", { key: `key${n}`, text })).ok).toBe(true);
    await stage.settled();
    await stage.telegram.sees(BOSS, "Acme");
  });

  it.each(["an owner", "a member"])("shows %s no generated id on any page", { timeout: 120_000 }, async (viewer) => {
    const whatIf = `what-if?caller=team:${dina.id}&agent=${dina.agent}&tool=`;
    const runs = (await stage.db.run.findMany()).map(({ id }) => `runs/${id}`);
    const owners = [
      ...PAGES,
      `agents/${dina.agent}`,
      ...["files_list", "web_fetch", 'shop_pay&args={"to":"Bolt"}'].map((tool) => whatIf + tool),
    ];
    const page = await open("me", viewer === "an owner" ? "boss" : dina.id);
    const found: string[] = [];
    for (const path of [...(viewer === "an owner" ? owners : MEMBERS_PAGES), ...runs]) {
      await page.goto("/#/nowhere");
      await page.goto(`/#/${path}`);
      await page.locator("body:has(main h1):not(:has(.loading))").waitFor({ state: "attached" });
      if (path.includes("tool=")) await page.locator(".answer").waitFor();
      if (path === "chat" && viewer === "a member") await shows(page, "Granted to you");
      // A model's answers are its own words.
      await page
        .locator(".result, .is-answer", { hasText: "Heard:" })
        .evaluateAll((all) => all.map((each) => each.setAttribute("hidden", "")));
      const text = await page.locator("body").innerText();
      found.push(...(text.match(GENERATED) ?? []).map((line) => `${path}: ${line}`));
    }
    expect(found).toEqual([]);
  });

  it("names who asked on a card, and leaves an id in the call's arguments as it is", async () => {
    await stage.api("PATCH", `/api/people/${dina.id}`, { role: "owner" });
    const asDina = await signInAs(stage, dina.id);
    for (const payees of [[dina.id], [dina.agent, "Cole"]]) {
      const text = payees.map((to) => order("shop_pay", { to })).join("\n");
      await asDina("POST", "/api/chat/console/messages", { key: `exact${payees.length}`, text });
      await stage.settled();
    }
    for (const path of ["chat", "approvals"]) {
      const cards = (await open(path, dina.id)).locator(".card");
      await cards.getByText("Cole").waitFor();
      const ids = (await cards.allInnerTexts()).join("\n").match(/dina-[\w-]+/g);
      expect(ids, path).toEqual([dina.id, dina.agent]);
    }
  });

  it("leaves exact what a person or a model wrote on a card", async () => {
    await stage.agent({ id: "build-agent", label: "Builder" });
    const words = `Wipe the host build-agent (${dina.id})?`;
    const profile = { id: "build-agent", label: "Builder", domain: "wipes build-agent" };
    for (const [n, text] of [
      order("ask_requester", { question: words }),
      `/remember ${words}`,
      order("agent_save", { profile }),
    ].entries()) {
      await stage.api("POST", "/api/chat/console/messages", { key: `words${n}`, text: n === 2 ? "/new" : text });
      if (n === 2) await stage.api("POST", "/api/chat/console/messages", { key: "save", text });
      await stage.settled();
    }
    const page = await open("chat");
    const textOf = (title: RegExp) => page.locator("main :is(.card, section)", { hasText: title }).first().innerText();
    expect.soft(await textOf(/A question from/)).toContain(words);
    expect.soft(await textOf(/Memory, version/)).toContain(words);
    await page.goto("/#/questions");
    expect.soft(await textOf(/Wipe/)).toContain(words);
    await page.goto("/#/approvals");
    expect.soft(await textOf(/agent_save/)).toMatch(/→ wipes build-agent/);
  });

  it("keeps the start of a right-to-left name in a clipped label", async () => {
    const prompt = "גזור את כל הדוחות של השבוע שעבר ושלח אותם אל כל הצוות";
    const { body } = await stage.api("POST", "/api/jobs", { agent: "desk", prompt, every: "1d" });
    await stage.api("POST", `/api/jobs/${body.id}/run`);
    const label = (await open("runs")).locator(".work-item .grow > .clipped", { hasText: "גזור" });
    const hiddenPx = await label.evaluate((clipped) => {
      const text = (clipped.querySelector("bdi") ?? clipped).firstChild;
      const [range, at] = [clipped.ownerDocument.createRange(), text.data.indexOf("ג")];
      range.setStart(text, at);
      range.setEnd(text, at + 1);
      return range.getBoundingClientRect().right - clipped.getBoundingClientRect().right;
    });
    expect(hiddenPx).toBeLessThan(1);
  });

  it("keeps the id of a policy that is called after an agent", async () => {
    const policy = { id: "ann-agent", scope: "company", tools: ["spawn"], effect: "deny", reason: "Too costly." };
    await stage.api("POST", "/api/policies", policy);
    const rowOn = async (path: string, name: string) =>
      (await open(path)).getByRole("row", { name }).first().innerText();
    expect.soft(await rowOn("policies", "Too costly")).toContain("ann-agent");
    expect.soft(await rowOn("audit", "Policy created")).toContain("ann-agent");
  });

  it("draws the label of a right-to-left person's agent in the order of its words", async () => {
    await stage.person({ id: "sara", name: "سارا احمدی", role: "member" });
    const label = (await open("agents")).locator("main .row-link", { hasText: "سارا" });
    const lefts = await label.evaluate((link) => {
      const text = link.ownerDocument.createTreeWalker(link, NodeFilter.SHOW_TEXT).nextNode();
      return [/سارا/, /agent/i].map((word) => {
        const [range, at] = [link.ownerDocument.createRange(), text.data.search(word)];
        range.setStart(text, at);
        range.setEnd(text, at + 1);
        return { at, left: range.getBoundingClientRect().left };
      });
    });
    expect(lefts.toSorted((a, b) => a.left - b.left)).toEqual(lefts.toSorted((a, b) => a.at - b.at));
  });

  it("lists agents a page at a time, and finds one that is on a later page", async () => {
    for (let n = 0; n < 55; n++) await stage.person({ id: `p${n}`, name: `Person ${n}`, role: "member" });
    const page = await open("chat");
    const limits: (string | null)[] = [];
    page.on("request", (request) => {
      const { pathname, searchParams } = new URL(request.url());
      if (pathname === "/api/agents") limits.push(searchParams.get("limit"));
    });
    await page.goto("/#/agents");
    await shows(page, "Person 54's agent");
    await page.getByRole("main").getByRole("link", { name: "Griffin" }).waitFor();
    expect(new Set(limits)).toEqual(new Set(["50"]));
    await field(page, "Find an agent").fill("dINA");
    await page.keyboard.press("Enter");
    await expect.poll(() => page.locator("main .row-link").allInnerTexts()).toEqual(["Dina's agent"]);
  });
});
