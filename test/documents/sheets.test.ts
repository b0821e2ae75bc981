import { type CellObject, utils } from "@e965/xlsx";
import { describe, expect, it } from "vitest";
import { editPart, makeArchive, makeWorkbook, read } from "../support/documents.ts";
import { readHere } from "./in-process.ts";

const SHEET = "xl/worksheets/sheet1.xml";
const formatted = (v: number, z: string): CellObject => ({ t: "n", v, z });

describe.each(["xlsx", "biff8"] as const)("a workbook saved as %s", (type) => {
  it("gives what each cell stores, whatever its format hides", async () => {
    const cases: [CellObject | number | boolean, string][] = [
      [formatted(-500, "0;[Red]0"), "-500"],
      [formatted(1234567, "#,##0,"), "1234567"],
      [formatted(1234567, '0,"k"'), "1234567 [shown as: 1235k]"],
      [formatted(0.0449, "0.0"), "0.0449"],
      [formatted(0.0449, "0%"), "4.49%"],
      [formatted(42, ";;;"), "42"],
      [formatted(42, "00000"), "00042"],
      [formatted(1234.567, "#,##0.00 [$€-407]"), "1234.567 €"],
      [formatted(-3.5, '"$"0.00;("$"0.00)'), "-3.5 $"],
      [formatted(5, '"$"0"M"'), "5 $ [shown as: $5M]"],
      [formatted(5, '"R$"0'), "5 R$"],
      [formatted(5, '0"%"'), "5 [shown as: 5%]"],
      [formatted(46085, "d-mmm"), "2026-03-04"],
      [formatted(46085.5, "[$-419]dd.mm.yyyy"), "2026-03-04 12:00:00"],
      [formatted(0.375, "h:mm AM/PM"), "09:00:00"],
      [formatted(1.25, "[h]:mm"), "30:00:00"],
      [4006381333931, "4006381333931"],
      [true, "TRUE"],
      [{ t: "e", v: 7 }, "#DIV/0!"],
    ];
    const book = makeWorkbook({ A: utils.aoa_to_sheet(cases.map(([cell]) => [cell])) }, type);
    expect((await read("book", book)).split("\n").slice(1)).toEqual(cases.map(([, text]) => text));
  });
});

describe("XLSX", () => {
  it("shows every sheet, with its merged cells and formulas", async () => {
    const sales = utils.aoa_to_sheet([
      ["North", 1, { t: "n", v: 2, f: "B1*2" }],
      [null, 2, { t: "n", v: 4, f: "B2*2" }],
      [null, null, { t: "n", v: 6, f: "SUM(C1:C2)" }],
    ]);
    sales["!merges"] = [utils.decode_range("A1:A2")];
    const notes = utils.sheet_add_aoa(utils.aoa_to_sheet([]), [['Привет, "мир"']], { origin: "B9" });
    expect((await readHere("a.xlsx", makeWorkbook({ Sales: sales, Notes: notes, Blank: {} }))).split("\n")).toEqual([
      "## Sheet: Sales",
      "North [merged A1:A2],1,2",
      "North,2,4",
      ",,6",
      "[formulas: C1 =B1*2 filled down to C2, C3 =SUM(C1:C2)]",
      "",
      "## Sheet: Notes",
      "[Rows 1 to 8 are empty.]",
      ',"Привет, ""мир"""',
      "",
      "## Sheet: Blank",
      "[Empty]",
    ]);
  });

  it("marks hidden rows, columns and sheets", async () => {
    const sheet = utils.aoa_to_sheet([
      ["item", "cost"],
      ["tea", 1],
      ["cancelled", 900],
    ]);
    Object.assign(sheet, { "!rows": [{}, {}, { hidden: true }], "!cols": [{}, { hidden: true }] });
    const data = editPart(makeWorkbook({ A: sheet }), "xl/workbook.xml", (xml) =>
      xml.replace("<sheet ", '<sheet state="veryHidden" '),
    );
    expect(await readHere("a.xlsx", data)).toBe(
      "## Sheet: A (hidden)\nitem,cost [hidden column B]\ntea,1\n[hidden row] cancelled,900",
    );
  });

  it("counts a row with no height and a column with no width as hidden", async () => {
    const data = editPart(
      makeWorkbook({
        A: utils.aoa_to_sheet([
          ["a", "b"],
          [1, 2],
        ]),
      }),
      SHEET,
      (xml) =>
        xml
          .replace('<row r="2"', '<row r="2" ht="0" customHeight="1"')
          .replace("<sheetData>", '<cols><col min="2" max="2" width="0" customWidth="1"/></cols><sheetData>'),
    );
    expect(await readHere("a.xlsx", data)).toBe("## Sheet: A\na,b [hidden column B]\n[hidden row] 1,2");
  });

  it("marks a struck cell, and the struck part of a text", async () => {
    const runs = '<r><rPr><strike/><sz val="9"/></rPr><t>9</t></r><r><rPr><strike val="0"/></rPr><t> now 7</t></r>';
    const cells = `<c r="A1"><v>1</v></c><c r="B1" s="1"><v>2</v></c><c r="C1" t="inlineStr"><is>${runs}</is></c>`;
    const book = editPart(makeWorkbook({ A: utils.aoa_to_sheet([[0, 0, 0]]) }), "xl/styles.xml", (xml) =>
      xml
        .replace("</fonts>", "<font><strike/></font></fonts>")
        .replace("</cellXfs>", '<xf numFmtId="0" fontId="1"/></cellXfs>'),
    );
    const data = editPart(book, SHEET, (xml) => xml.replace(/<c .*<\/c>/, cells));
    expect(await readHere("a.xlsx", data)).toBe("## Sheet: A\n1,~~2~~,~~9~~ now 7");
  });

  it("keeps every digit of an id that is stored in full, and marks one that is not", async () => {
    const cells =
      '<c r="B1"><v>1234567890123456789</v></c><c r="C1" t="n" s="0"><v>9007199254740993</v></c><c r="D1"><v>1.23456789012346E+18</v></c>';
    const data = editPart(makeWorkbook({ A: utils.aoa_to_sheet([[7, 0, 0, 0]]) }), SHEET, (xml) =>
      xml.replace(/<c r="B1".*<\/c>/, cells),
    );
    expect(await readHere("a.xlsx", data)).toBe(
      "## Sheet: A\n7,1234567890123456789,9007199254740993,1234567890123460000 [the file keeps only its first 15 digits]",
    );
  });

  it("knows a date by a format that Japanese Excel does not spell out, and counts from 1904 where the workbook does", async () => {
    const book = makeWorkbook({ A: utils.aoa_to_sheet([[formatted(1, "m/d/yy")]]) });
    const japanese = editPart(book, "xl/styles.xml", (xml) => xml.replace('numFmtId="14"', 'numFmtId="31"'));
    const data = editPart(japanese, "xl/workbook.xml", (xml) => xml.replace("<workbookPr", '<workbookPr date1904="1"'));
    expect(await readHere("mac.xlsx", data)).toContain("1904-01-02");
  });

  it("does not pass off a formula that was never calculated as zero", async () => {
    const book = makeWorkbook({ A: utils.aoa_to_sheet([[7]]) });
    const data = editPart(book, SHEET, (xml) => xml.replace("</row>", '<c r="B1"><f>A1*2</f><v/></c></row>'));
    expect(await readHere("script.xlsx", data)).toContain("7,=A1*2 [not calculated]");
  });

  it("cuts a long sheet without losing the next", async () => {
    const book = makeWorkbook({ Log: utils.aoa_to_sheet([["first"]]), Summary: utils.aoa_to_sheet([["last"]]) });
    const rows = `<row spans="${"1".repeat(1000)}"><c><v>1</v></c></row>`.repeat(14_000);
    const data = editPart(book, SHEET, (xml) => xml.replace("</row>", `</row>${rows}`));
    expect(await read("log.xlsx", data)).toMatch(/first\n[1\n]+\[Cut here: .*\]\n\n## Sheet: Summary\nlast$/);
  });
});

describe("ODS", () => {
  const makeOds = (table: string) =>
    makeArchive({
      "content.xml": `<office:document-content><office:automatic-styles><style:style style:name="struck"><style:text-properties style:text-line-through-style="solid"/></style:style></office:automatic-styles><office:body><office:spreadsheet><table:table table:name="A">${table}</table:table></office:spreadsheet></office:body></office:document-content>`,
    });
  const cell = (attributes: string, shown = "") =>
    `<table:table-cell ${attributes}><text:p>${shown}</text:p></table:table-cell>`;

  it("gives what each cell stores, and marks what is hidden", async () => {
    const data =
      makeOds(`<table:table-column table:number-columns-repeated="2"/><table:table-column table:visibility="collapse"/>
      <table:table-row>
        ${cell('office:value-type="float" office:value="-500.25" table:number-columns-repeated="2"', "500")}
        ${cell('office:value-type="percentage" office:value="0.0449" table:formula="of:=[.A1]/[.B1]"', "4%")}
        ${cell('office:value-type="currency" office:currency="EUR" office:value="3.456"', "3,46 €")}
      </table:table-row>
      <table:table-row table:visibility="filter">
        ${cell('office:value-type="date" office:date-value="2026-03-04" table:style-name="struck"', "4 Mar")}
        ${cell('office:value-type="time" office:time-value="PT30H00M00S"', "06:00")}
        ${cell('office:value-type="float" office:value="1234567890123456789"', "1.2E+18")}
      </table:table-row>
      <table:table-row table:number-rows-repeated="1048574"><table:table-cell table:number-columns-repeated="16384"/></table:table-row>`);
    expect((await read("a.ods", data)).split("\n")).toEqual([
      "## Sheet: A",
      "-500.25,-500.25,4.49% [hidden column C],3.456 EUR",
      "[hidden row] ~~2026-03-04~~,30:00:00,1234567890123456789",
      "[formulas: C1 =A1/B1]",
    ]);
  });

  it("cuts a cell that is repeated a billion times", async () => {
    const data = makeOds(
      `<table:table-row table:number-rows-repeated="1000000">${cell('table:number-columns-repeated="1000"', "x")}</table:table-row>`,
    );
    expect((await read("a.ods", data)).slice(-40)).toContain("x\n[Cut here: the sheet goes on.]");
  });
});
