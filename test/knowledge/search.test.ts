import fc from "fast-check";
import { expect, it } from "vitest";
import { reviewNote, writeNote } from "../../src/knowledge/notes.ts";
import { searchNotes } from "../../src/knowledge/search.ts";
import { testStore } from "../support/database.ts";

async function shelfOf(notes: string[], fillers = 0) {
  const store = await testStore();
  await store.db.agent.create({ data: { id: "desk", label: "", domain: "", instructions: "", callers: {} } });
  await store.db.$executeRaw`
    INSERT INTO notes (id, "agentId", title, body, status, search, "updatedAt")
    SELECT n, 'desk', n, 'office rule', 'approved', to_tsvector('english', 'office rule'), now()
    FROM generate_series(1, ${fillers}::int) n`;
  for (const [index, body] of notes.entries()) {
    await store.transact(async (tx) => {
      const { note } = await writeNote(tx, { root: "ops", agentId: "desk" }, { title: "#".repeat(index + 1), body });
      // Notes that expire are sampled last, so among many these can be found only through the index.
      await reviewNote(tx, note.id, { approved: true, expiresAt: new Date("2999-01-01") });
    });
  }
  return async (request: string) =>
    (await searchNotes(store.db, { agentId: "desk", now: store.now() }, request, { count: 3, chars: 900 })).map(
      ({ body }) => body,
    );
}

const ASKED = [
  ["What are the policies on booking?", "The policy is to book two weeks ahead."],
  ["Wie viele Urlaubstage habe ich?", "Der Urlaub beträgt 30 Tage."],
  ["¿Cuándo son las vacaciones?", "La vacación empieza en julio."],
  ["ou est le cafe", "Le café est au sous-sol."],
  ["Что делать с визами?", "Визу оформляет отдел кадров."],
  ["İzinler nasıl alınır?", "Yıllık izin yirmi gündür."],
  ["مرخصی‌ها چند روز است؟", "مرخصي سالانه ۲۶ روز است."],
  ["متى يصرف راتب", "يدفع الراتب في نهاية الشهر"],
  ["छुट्टियाँ कितनी हैं?", "साल में बीस छुट्टी मिलती है।"],
  ["怎么申请报销？", "差旅报销需要提供发票。"],
  ["パスワードを忘れました", "パスワードの再設定は総務まで。"],
  ["휴가는 며칠인가요?", "휴가를 신청하려면 팀장에게 말하세요."],
  ["ที่จอดรถอยู่ไหน", "พนักงานจอดรถได้ที่ชั้นสอง"],
  ["status of ticket4711", "ticket4711 was closed."],
] as const;

it("finds the one note that fits, in any script and with other endings", async () => {
  const find = await shelfOf([...ASKED.map(([, note]) => note), "ticket4712 is open."]);
  for (const [request, note] of ASKED) expect.soft(await find(request), request).toEqual([note]);
  expect(await find("What is the weather like, and where are we?")).toEqual([]);
});

it.each([60, 1000])("ranks a rare word above one that %i other notes have", async (fillers) => {
  const find = await shelfOf(["office parking is free"], fillers);
  expect((await find("office rules for parking"))[0]).toBe("office parking is free");
  expect(await find("office")).toHaveLength(3);
});

it("clips a long note to the stretch that was asked about", async () => {
  const filler = "The office opens early. ".repeat(200);
  const find = await shelfOf([`${filler}The wifi password is swordfish. ${filler}`]);
  const [found] = await find("the office wifi?");
  expect(found).toContain("swordfish");
  expect(found).toHaveLength(900);
});

it("takes any request as plain text", async () => {
  const find = await shelfOf(["Refunds take a week."]);
  const piece = fc.oneof(
    fc.string({ unit: "binary" }),
    fc.constantFrom("'", "\\", ":*", "&|!", "<->", "x".repeat(900)),
  );
  await fc.assert(
    fc.asyncProperty(fc.array(piece, { maxLength: 2 }), async (pieces) => {
      expect(await find(`refund ${pieces.join("")}`)).toHaveLength(1);
    }),
    { seed: 6, numRuns: 100 },
  );
});
