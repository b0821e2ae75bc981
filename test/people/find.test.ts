import { expect, it } from "vitest";
import { personCalled } from "../../src/people/find.ts";
import { testStore } from "../support/database.ts";
import { order } from "../support/deputy.ts";
import { MESSENGERS, openRoom } from "../support/room.ts";

it.for(MESSENGERS)(
  "gives the model the candidates for a name that fits nobody or several, on %s",
  async (messenger) => {
    const { stage, inPrivate } = await openRoom(messenger);
    await stage.api("POST", "/api/departments", { id: "sales", name: "Sales" });
    await stage.person({ id: "u7", name: "Dmitry Volkov", role: "member", telegramId: 7, department: "sales" });
    await stage.person({ id: "u8", name: "Dmitry Orlov", role: "member", telegramId: 8 });
    const send = async (to: string) =>
      (await inPrivate("ann", order("message_send", { to, text: "hi" })))[1]?.last.text;
    expect(await send("Дмитрий Орлов")).toContain(
      "it has: Dmitry Orlov (member u8), Dmitry Volkov (member u7) of Sales, Ann",
    );
    expect(await send("Dmitry")).toContain("could be Dmitry Volkov (member u7) of Sales, Dmitry Orlov (member u8).");
    expect(await stage.db.approval.count()).toBe(0);
    await send("@Dmitry Orlov");
    expect(await stage.db.approval.count()).toBe(1);
  },
);

it("puts the closest first in a large team, across scripts and spellings, and picks nobody on a likeness", async () => {
  const { db } = await testStore();
  const meant = {
    محمد: "Mohammad Karimi",
    Maryam: "مریم احمدی",
    שרה: "Sarah Levi",
    "Wang Wei": "王伟",
    王芳: "Fang Wang",
    Νίκος: "Nikos Pappas",
    Olga: "Ольга Смирнова",
    Jose: "José García",
    Katherine: "Catherine Moore",
    さくら: "Sakura Ito",
  };
  const names = [...Array.from({ length: 300 }, (_, n) => `Colleague ${n}`), ...Object.values(meant)];
  await db.person.createMany({ data: names.map((name, n) => ({ id: `p${1000 + n}`, name, role: "member" as const })) });
  for (const [called, name] of Object.entries(meant))
    await expect(personCalled(db, called)).rejects.toThrow(`it has: ${name} (`);
  await expect(personCalled(db, "Colleague")).rejects.toThrow(/Colleague 24 .*275 more/);
  expect((await personCalled(db, "ОЛЬГА")).name).toBe("Ольга Смирнова");
});
