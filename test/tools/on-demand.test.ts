import { expect, it } from "vitest";
import { ANN, BOSS, order, type Stage, startStage } from "../support/deputy.ts";
import { useTool } from "../support/use-tool.ts";

const VERBS = ["list", "get", "create", "update", "delete"];
const NOUNS = ["invoice", "payroll", ...Array.from({ length: 98 }, (_, index) => `item${index + 10}x`)];
const QUOTA = ["erp_*_invoice", "erp_*_item*"];

/** 500 connected tools, of which a member may use all but the five for payroll. */
async function withErp() {
  const stage = await startStage();
  const tools = NOUNS.flatMap((noun) =>
    VERBS.map((verb) => {
      const tool = {
        description: `Use this to ${verb} one ${noun} of the company.`,
        schema: { properties: { id: { type: "integer" } } },
        readOnly: verb === "list" || verb === "get",
        run: () => `did ${verb} ${noun}`,
      };
      return [`${verb}_${noun}`, tool];
    }),
  );
  const erp = await stage.connect("erp", Object.fromEntries(tools));
  const allow = (row: string[]) => stage.agent({ id: "clerk", allTools: true, callers: { team: { tools: row } } });
  await allow(QUOTA);
  await stage.talkTo(ANN, "clerk");
  return { stage, erp, allow };
}

const listed = (stage: Stage) => stage.model.requests.at(-1)?.tools ?? [];
const search = (stage: Stage, query: string) => useTool(stage, ANN, "tool_search", { query });

it("begins with the search tool alone, and loads what it finds", async () => {
  const { stage } = await withErp();
  expect(await search(stage, "get invoices")).toMatch(/^You can now call:\nerp_get_invoice:/);
  expect(stage.model.requests[0]?.tools).toEqual(["tool_search"]);
  expect(listed(stage)).toHaveLength(9);
  expect(await useTool(stage, ANN, "erp_get_invoice", { id: 1 })).toBe("did get invoice");
});

it("never finds, lists or runs a tool outside the quota", async () => {
  const { stage, erp } = await withErp();
  expect(await search(stage, "payroll")).toContain("No tool matches");
  expect(await search(stage, "erp_get_payroll")).not.toContain("payroll");
  expect(await useTool(stage, ANN, "erp_get_payroll")).toContain('The row "team"');
  for (const { system, body } of stage.model.requests)
    expect(system + JSON.stringify(body.tools)).not.toContain("payroll");
  expect(erp.calls).toEqual([]);
});

it("gates a tool that was named without a search like any other, and then sends its schema", async () => {
  const { stage, erp } = await withErp();
  expect(await useTool(stage, ANN, "erp_get_invoice", { id: "one" })).toContain("not valid");
  expect(listed(stage)).toEqual(["tool_search", "erp_get_invoice"]);
  stage.telegram.says(ANN, order("erp_delete_invoice", { id: 1 }));
  await stage.telegram.sees(BOSS, "Approval needed");
  expect(erp.calls).toEqual([]);
});

it("takes a loaded tool away when it is revoked, and lists all once few are left", async () => {
  const { stage, allow } = await withErp();
  await search(stage, "invoice");
  expect(listed(stage)).toContain("erp_get_invoice");
  await allow(["erp_*_item*"]);
  expect(await useTool(stage, ANN, "erp_get_invoice")).toContain("Refused");
  expect(listed(stage)).toEqual(["tool_search"]);

  await allow(["erp_*_invoice"]);
  expect(await search(stage, "payroll")).toContain("no tool named tool_search");
  expect(listed(stage).toSorted()).toEqual(VERBS.map((verb) => `erp_${verb}_invoice`).toSorted());
});

it("keeps the prefix byte for byte until something new is loaded, and a tool in use through later searches", async () => {
  const { stage } = await withErp();
  await search(stage, "invoice");
  await useTool(stage, ANN, "erp_list_invoice");
  await useTool(stage, ANN, "erp_get_invoice");
  await search(stage, "invoices");
  const prefixes = stage.model.requests.slice(1).map(({ body }) => JSON.stringify([body.system, body.tools]));
  expect(new Set(prefixes).size).toBe(1);

  for (const noun of NOUNS.slice(2, 5)) await search(stage, noun);
  expect(
    listed(stage)
      .filter((name) => name.includes("invoice"))
      .toSorted(),
  ).toEqual(["erp_get_invoice", "erp_list_invoice"]);
});
