import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { cutResult } from "../../src/runs/transcript/results.ts";
import { cutJson } from "../../src/text/cut-json.ts";

const issues = Array.from({ length: 30 }, (_, number) => ({ number, body: "é".repeat(3000), user: { login: "ann" } }));

describe("a result that is too long", () => {
  it("stays valid JSON with its first items whole, and says how many there are and how to get them", () => {
    const [status, link, json = ""] = cutResult(`HTTP 200\nlink: <next>\n${JSON.stringify(issues)}`).split("\n");
    expect([status, link]).toEqual(["HTTP 200", "link: <next>"]);
    const { cut, part } = JSON.parse(json);
    expect(cut).toMatch(/from a script/);
    expect(part).toEqual([...issues.slice(0, 7), "… 23 more of 30 items"]);
  });

  it("keeps the small fields that come after a long one, and every digit", () => {
    const json = cutResult(`{"items":${JSON.stringify(issues)},"next":"abc","id":1234567890123456789}`);
    expect(json).toMatch(/more of 30 items"\],"next":"abc","id":1234567890123456789}}$/);
  });

  it("is given whole if only its spaces made it too long", () => {
    const value = Array.from({ length: 3000 }, (_, id) => ({ id }));
    expect(JSON.parse(cutResult(JSON.stringify(value, null, 8)))).toEqual(value);
  });

  it("is cut as text if it is not JSON, and keeps its true size if it is cut again", () => {
    const cut = cutResult(`[${"x".repeat(60_000)}`);
    expect(cut).toContain(`x\n[Cut here: this is the first ${cut.indexOf("\n")} of 60001 bytes`);
    expect(cutResult(cut)).toBe(cut);
  });

  it("fits, whatever its shape", () => {
    const shapes = fc.array(fc.jsonValue({ maxDepth: 4, stringUnit: "grapheme" }), { minLength: 1 });
    fc.assert(
      fc.property(shapes, fc.boolean(), (values, asMap) => {
        const many = Array.from({ length: 100 }, () => values);
        const json = cutJson(JSON.stringify(asMap ? Object.fromEntries(many.entries()) : many), 2000, "") ?? "";
        expect(Buffer.byteLength(json)).toBeLessThanOrEqual(2000);
        expect(JSON.parse(json)).toBeTypeOf("object");
      }),
    );
  });
});
