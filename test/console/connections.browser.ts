import { describe, expect, it } from "vitest";
import { during } from "../connections/harness.ts";
import { button, field, fill, shows, submit, useConsole } from "../support/console.ts";
import { latch } from "../support/deputy.ts";
import { startMcp } from "../support/mcp.ts";
import { serve } from "../support/serve.ts";

const documentAt = (url: string) =>
  JSON.stringify({
    openapi: "3.0.0",
    info: { title: "Till", version: "1" },
    servers: [{ url }],
    paths: { "/orders": { get: { operationId: "orders", responses: {} } } },
  });

describe("connections in the console", () => {
  const { stage, open } = useConsole();
  const saved = (id: string) => stage().api("GET", `/api/connections/${id}`);

  async function connectRest(id: string, document: string) {
    const page = await open("connections");
    await button(page, "Connect").click();
    await field(page, "Kind").selectOption("openapi");
    await fill(page, { Id: id, "OpenAPI document": document });
    await page.locator("dialog button[type=submit]").click();
    return page;
  }

  it("fills the form from the catalogue, and accepts a server's labels", async () => {
    const { url } = await during(startMcp({ read: { readOnly: true, run: () => "" } }));
    await stage().api("POST", "/api/connections", { id: "wiki", url });
    const page = await open("connections/wiki");
    await shows(page, "labelled read");
    await button(page, "Accept the labels").click();
    await submit(page);
    expect((await saved("wiki")).body.effects).toEqual({ wiki_read: "read" });

    await page.goto("/#/connections");
    await button(page, "Connect").click();
    await field(page, "Service").selectOption({ label: "Linear (untried)" });
    expect(await field(page, "URL").inputValue()).toBe("https://mcp.linear.app/mcp");
  });

  it("says that nothing listens at a REST API, on its page and in the list", async () => {
    const { url, close } = await serve((_request, response) => response.end());
    await close();
    const page = await connectRest("till", documentAt(url));
    await shows(page, /It is down\. Last error, .*ECONNREFUSED/);
    await page.goto("/#/connections");
    await page.getByRole("row", { name: /till.*down.*ECONNREFUSED/ }).waitFor();
  });

  it("finds a stopped server by a test", async () => {
    const shop = await stage().connect("shop", { pay: () => "" });
    const page = await open("connections/shop");
    await button(page, "Test").click();
    await shows(page, "It answers.");
    await shop.close();
    await button(page, "Test").click();
    await shows(page, "It is down.");
    await shows(page, /Last error, .*\d( [AP]M)?: could not connect/);
  });

  it("classes a tool while its server is down", async () => {
    await (await stage().connect("bank", { pay: () => "" })).close();
    const page = await open("connections/bank");
    await field(page, "Effect of bank_pay").selectOption("write");
    await submit(page);
    expect((await saved("bank")).body.effects).toEqual({ bank_pay: "write" });
  });

  it("creates nothing when a slow Connect is cancelled", async () => {
    const asked = latch();
    let letGo = false;
    const { url } = await during(
      serve((_request, response) => {
        response.on("close", () => (letGo = true));
        asked.open();
      }),
    );
    const page = await connectRest("slow", `${url}/openapi.json`);
    await asked.opened;
    await button(page, "Cancel").click();
    await expect.poll(() => letGo, { timeout: 10_000 }).toBe(true);
    expect((await saved("slow")).status).toBe(404);
  });
});
