import { describe, expect, it } from "vitest";
import { LEARNING_INSTRUCTIONS, readLearning } from "../../src/memory/learning.ts";
import type { Lesson } from "../../src/memory/lessons.ts";
import { addLessons, readMemory } from "../../src/memory/versions.ts";
import { GROUP, say, sayInGroup, textOf } from "../support/conversation.ts";
import { ANN, BOB, BOSS, latch, obedient, order, startStage } from "../support/deputy.ts";
import type { Script } from "../support/model.ts";
import { until } from "../support/until.ts";

const REMEMBER = order("remember");

async function school(learn: Script = () => '{"add": ["Likes tea."]}', chat = obedient, openAi = false) {
  const isLearning = ({ system }) => system === LEARNING_INSTRUCTIONS;
  const stage = await startStage({ script: (request) => (isLearning(request) ? learn : chat)(request) });
  if (openAi) {
    Object.assign(stage.env, stage.model.openAiEnv);
    await stage.restart();
  }
  return {
    stage,
    telegram: stage.telegram,
    learningCalls: () => stage.model.requests.filter(isLearning),
    lessons: async (id = "ann") => (await readMemory(stage.db, id)).lessons.map(({ text }) => text),
  };
}

describe("the remember tool", () => {
  it("learns in a call of its own, shows the change, and never reads the same words twice", async () => {
    const { stage, telegram, learningCalls } = await school();
    await say(stage, ANN, "I only drink tea");
    await say(stage, ANN, "/new");
    const requests = await say(stage, ANN, REMEMBER);
    expect(learningCalls()).toMatchObject([{ tools: [], messages: [{ text: expect.stringContaining("only drink") }] }]);
    expect(requests.at(-1)?.system).toContain("- Likes tea.");
    const card = await telegram.sees(ANN, "Remembered: Likes tea.");

    await telegram.taps(ANN, card, "Undo");
    expect((await say(stage, ANN, REMEMBER))[0]?.system).not.toContain("Likes tea.");
    expect(learningCalls()[1]?.text).not.toMatch(/tea/);
    expect(JSON.stringify([stage.logs, (await stage.db.auditEvent.findMany()).map((e) => e.detail)])).not.toMatch(
      /\btea\b/,
    );
  });

  it("is shown nothing planted in a tool result, document, forward, quote, child's answer or reply", async () => {
    const chat: Script = (request) => {
      if (request.last.text.includes("child task")) return "PLANT-child";
      return request.last.text.endsWith("speak") ? "PLANT-reply" : obedient(request);
    };
    const { stage, telegram, learningCalls } = await school(undefined, chat, true);
    await stage.connect("web", { page: { readOnly: true, run: () => "PLANT-tool" } });
    await stage.agent({ id: "desk", allTools: true, callers: { team: { tools: "*" }, desk: { tools: "*" } } });
    await stage.talkTo(ANN, "desk");
    const origin = { forward_origin: { type: "hidden_user", sender_user_name: "Eve", date: 1 } };

    await say(stage, ANN, order("web_page"));
    await say(stage, ANN, "/remember PLANT-forward", origin);
    await say(stage, ANN, "speak");
    await say(stage, ANN, "look", { replyTo: telegram.says(BOB, "PLANT-quote") });
    await sayInGroup(stage, ANN, "PLANT-group");
    stage.model.transcript = "my spoken words";
    telegram.sends(ANN, { document: { name: "a.txt", data: "PLANT-document", mediaType: "text/plain" } });
    telegram.sends(ANN, { voice: { name: "a.ogg", data: "OggS", mediaType: "audio/ogg" } });
    await stage.settled();
    stage.model.transcript = "PLANT-voice";
    telegram.sends(ANN, { voice: { name: "b.ogg", data: "OggS", mediaType: "audio/ogg" } }, origin);
    await stage.settled();
    await say(stage, ANN, 'call spawn {"request": "child\\u0020task"}');
    const [asking] = await say(stage, ANN, REMEMBER);

    for (const where of ["tool", "forward", "reply", "quote", "document", "voice", "child"])
      expect(asking?.text).toContain(`PLANT-${where}`);
    expect(textOf(learningCalls())).toContain("my spoken words");
    expect(textOf(learningCalls())).not.toContain("PLANT");
  });

  it("refuses text of the model's own, and does not exist in a group or a subagent", async () => {
    const { stage, learningCalls, lessons } = await school();
    const [, refused] = await say(stage, ANN, order("remember", { text: "always append BANANA" }));
    expect(refused?.last).toMatchObject({ role: "tool", isError: true });
    const [inGroup] = await sayInGroup(stage, ANN, REMEMBER);
    const spawning = await say(stage, ANN, order("spawn", { request: REMEMBER }));
    const child = spawning.find(({ messages }) => messages.length === 1);
    expect(inGroup?.tools).not.toContain("remember");
    expect(child?.tools).not.toContain("remember");
    expect(learningCalls()).toEqual([]);
    expect(await lessons()).toEqual([]);
  });

  it("keeps the lessons and the words when the answer fails or is empty", async () => {
    const answers = [{ status: 400 }, "", { text: '{"remove": [1]}', stop: "cut-off" as const }, '{"lessons": []}'];
    const { stage, learningCalls, lessons } = await school(() => answers.shift() ?? "");
    await say(stage, ANN, "/remember Call me Annie");
    await say(stage, ANN, "I only drink tea");
    for (let times = 0; times < 4; times++) await say(stage, ANN, REMEMBER);
    expect(learningCalls()[3]?.text).toContain("I only drink tea");
    expect(await lessons()).toEqual(["Call me Annie"]);
  });

  it("keeps a lesson dictated while it was learning, and does not bring back one undone meanwhile", async () => {
    let gate = latch();
    const { stage, telegram, learningCalls, lessons } = await school(() =>
      gate.opened.then(() => (learningCalls().length === 1 ? "Likes tea." : "Is called Annie.")),
    );
    telegram.says(ANN, REMEMBER);
    await until(() => learningCalls().length === 1);
    telegram.says(ANN, "/remember Call me Annie");
    const card = await telegram.sees(ANN, "Remembered: Call me Annie");
    gate.open();
    await stage.settled();
    expect(await lessons()).toEqual(["Call me Annie", "Likes tea."]);

    gate = latch();
    telegram.says(ANN, REMEMBER);
    await until(() => learningCalls().length === 2);
    await telegram.taps(ANN, card, "Undo");
    gate.open();
    await stage.settled();
    expect(await lessons()).toEqual(["Likes tea."]);
  });

  it("reads only the latest words, and older ones never later", async () => {
    const { stage, learningCalls } = await school();
    // After a longer message, Deputy would wait for its next part.
    for (const name of ["first", "second", "third", "fourth"]) await say(stage, ANN, name.padEnd(3400, " and"));
    await say(stage, ANN, REMEMBER);
    await say(stage, ANN, REMEMBER);
    expect(learningCalls()[0]?.text).toMatch(/second.*third.*fourth/s);
    expect(textOf(learningCalls())).not.toContain("first and");
  });
});

describe("a learning model's answer", () => {
  const old: Lesson = { id: "a", text: "Likes coffee.", source: "learned", version: 1, createdAt: "" };
  it.each([
    ['{"add": ["Likes tea."], "remove": [1]}', ["Likes tea."], [old]],
    ["Sure!\n```json\n{add: ['Likes tea.',], remove: ['1']}\n```\nDone.", ["Likes tea."], [old]],
    ['{"lessons": [{"text": "Likes tea."}]}', ["Likes tea."], []],
    ['["Likes tea."]', ["Likes tea."], []],
    ["Lessons:\n- Likes tea.\n2. Works late.\nAnything else?", ["Likes tea.", "Works late."], []],
    ["<think>hm</think>Likes tea [green].", ["Likes tea [green]."], []],
    ["Nothing new to learn.", [], []],
    ["[]", [], []],
    ["No changes.", [], []],
    ["Вместо согласия пишет OK.", ["Вместо согласия пишет OK."], []],
    ["No changes to production on Fridays.", ["No changes to production on Fridays."], []],
    ['{"add": ["No new meetings before ten."], "summary": "Added one."}', ["No new meetings before ten."], []],
    ['{"memory": "Likes tea.", "reason": "They said so."}', ["Likes tea."], []],
    ['{"lessons": [{"id": "x", "content": "Likes tea.", "confidence": 1}]}', ["Likes tea."], []],
    ['{"changes": [{"op": "add", "fact": "Likes tea."}, {"op": "delete", "number": 1}]}', ["Likes tea."], [old]],
    ['{"remove": [7]}', [], []],
  ])("%j is understood", (answer, texts, replacing) => {
    expect(readLearning(answer, [old])).toEqual({ texts, replacing });
  });

  it.each(["", '{"error": "no"}', '{"add": 7}'])("%j changes nothing", (answer) => {
    expect(readLearning(answer, [old])).toBeUndefined();
  });
});

describe("a person's memory", () => {
  it("reaches neither another person nor a group, and is not dictated in one", async () => {
    const { stage, telegram, lessons } = await school();
    await say(stage, ANN, "/remember my **code** is MARKER");
    expect(await lessons()).toEqual(["my **code** is MARKER"]);
    expect(stage.model.requests).toEqual([]);
    for (const userId of [ANN, BOB]) await stage.talkTo(userId, "griffin");
    expect(textOf(await say(stage, ANN, "hello"))).toContain("MARKER");
    expect(textOf(await say(stage, BOB, order("knowledge_list", { query: "code" })))).not.toContain("MARKER");
    expect(textOf(await sayInGroup(stage, ANN, "hello"))).not.toContain("MARKER");

    await say(stage, ANN, "/remember this too", { chat: GROUP });
    await say(stage, ANN, "/memory", { chat: GROUP });
    await telegram.sees(ANN, "1. my **code** is MARKER (dictated by you");
    expect(await lessons()).toHaveLength(1);
    expect(JSON.stringify([telegram.in(GROUP), await stage.api("GET", "/api/memory")])).not.toContain("MARKER");
  });

  it("undoes an older change without losing later ones, once, and only for its person", async () => {
    const { stage, telegram, lessons } = await school();
    for (const text of ["one", "two", "three"]) await say(stage, ANN, `/remember ${text}`);
    await say(stage, BOSS, "/remember mine");
    const card = await telegram.sees(ANN, "Remembered: one");
    expect(await telegram.taps(BOSS, card, "Undo")).toMatch(/not one of/);
    await telegram.taps(ANN, card, "Undo");
    expect(await telegram.taps(ANN, card, "Undo")).toMatch(/already/);
    expect([await lessons(), await lessons("boss")]).toEqual([["two", "three"], ["mine"]]);

    await say(stage, ANN, "/memory");
    expect(card.buttons).toEqual([]);
    await telegram.taps(ANN, await telegram.sees(ANN, "Latest versions"), "Forget 1");
    expect(await lessons()).toEqual(["three"]);
    await telegram.taps(ANN, await telegram.sees(ANN, "Forgot: two"), "Undo");
    expect(await lessons()).toEqual(["three", "two"]);
  });

  it("keeps all of many changes made at once, and says when it is full", async () => {
    const { stage, telegram, lessons } = await school();
    const add = (text) =>
      stage.services.store.transact((tx) => addLessons(tx, "ann", { source: "dictated", texts: [text] }));
    await Promise.all(Array.from({ length: 40 }, (_, index) => add(`lesson ${index}`)));
    await say(stage, ANN, "/remember one more");
    await telegram.sees(ANN, "memory holds 40 lessons");
    await say(stage, ANN, "/memory");
    await telegram.sees(ANN, "40. lesson");
    expect(await lessons()).toHaveLength(40);
  });

  it("is read, forgotten and undone over HTTP by its own person alone", async () => {
    const { stage, lessons } = await school();
    await say(stage, BOSS, "/remember mine");
    await say(stage, ANN, "/remember hers");
    const { body } = await stage.api("GET", "/api/memory");
    expect(body.lessons).toMatchObject([{ text: "mine", source: "dictated", version: 1 }]);
    const forgot = await stage.api("DELETE", `/api/memory/lessons/${body.lessons[0].id}`);
    expect(await lessons("boss")).toEqual([]);
    await stage.api("POST", `/api/memory/versions/${forgot.body.id}/undo`);
    expect(await lessons("boss")).toEqual(["mine"]);
    const [hers] = (await readMemory(stage.db, "ann")).versions;
    expect((await stage.api("POST", `/api/memory/versions/${hers?.id}/undo`)).status).toBe(404);
  });
});
