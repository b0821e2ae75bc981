import { expect } from "vitest";
import { afterTest } from "../../test/support/database.ts";
import { startMcp } from "../../test/support/mcp.ts";
import { approvingCommand } from "./approving.ts";
import type { Row } from "./channels.ts";
import type { Install } from "./install.ts";
import { figure } from "./table.ts";
import { manyTools } from "./tools.ts";

/** The owner asks for a tool that their agent lacks, and grants it. So the card comes to the same channel. */
export async function proposingCase({ api }: Install, goes: number, tools: number): Promise<Row> {
  const refund = { run: () => "Refunded.", description: "Give a customer the money for an order back." };
  const { url, close } = await startMcp({ ...manyTools(tools - 1), refund });
  afterTest(close);
  await api("POST", "/api/connections", { id: "shop", url });

  const propose = approvingCommand("/propose refund the order of a customer", "Granted: shop_refund. Ask again");
  async function undo(): Promise<void> {
    const { grants } = await api("GET", "/api/grants");
    expect(grants).toMatchObject([{ person: "boss", change: { tool: "shop_refund" } }]);
    await api("DELETE", `/api/grants/${grants[0].id}`);
  }
  return [`/propose among ${figure(tools)} tools, to the grant`, goes, propose, { undo }];
}
