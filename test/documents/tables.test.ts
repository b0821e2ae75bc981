import { read, utils, type WorkSheet, write } from "@e965/xlsx";
import { describe, expect, it } from "vitest";
import extract from "../../src/documents/extract.ts";
import extractRows from "../../src/documents/tables/extract-rows.ts";
import { defuseCsv } from "../../src/documents/tables/formulas.ts";
import type { RowsOptions } from "../../src/documents/tables/options.ts";
import printRows from "../../src/documents/tables/print-rows.ts";

async function tableOf(content: string | Uint8Array, options: RowsOptions = {}) {
  const { columns, values, notes } = JSON.parse(
    await extractRows({ document: { name: "t", data: Buffer.from(content) }, options }),
  );
  const rows = values[0].map((_, row) => values.map((column) => column[row]));
  return { cells: [columns, ...rows], notes: notes.join("\n") };
}

const columnOf = async (values: string[], options?: RowsOptions) =>
  (await tableOf(["name;it", ...values.map((value) => `x;${value}`)].join("\n"), options)).cells
    .slice(1)
    .map(([, value]) => value);

function workbook(sheets: Record<string, WorkSheet>): Uint8Array {
  const book = utils.book_new();
  for (const [name, sheet] of Object.entries(sheets)) utils.book_append_sheet(book, sheet, name);
  return write(book, { type: "buffer" });
}

const SALES = [
  ["Name", "Day", "Amount"],
  ["Café", "2026-03-14", 1234.5],
  ["Bolt", "2026-04-01", -20],
];
const BODY = "Name,Day,Amount\nCafé,2026-03-14,1234.5\nBolt,2026-04-01,-20\n";

describe("a table", () => {
  it.each([
    ["plainly", BODY],
    [
      "by Excel in Germany",
      "\uFEFFsep=;\r\nName;Day;Amount\r\nCafé;14.03.2026;1.234,50 €\r\nBolt;01.04.2026;-20,00 €\r\n",
    ],
    ["by Excel in America", 'Name,Day,Amount\nCafé,3/14/26,"$1,234.50"\nBolt,4/1/26,($20.00)\n'],
    ["as UTF-16 with tabs", Buffer.from(`\uFEFF${BODY.replaceAll(",", "\t")}`, "utf16le")],
    ["as Windows-1252", Buffer.from(BODY, "latin1")],
    ["with spaces", 'Name, Day, Amount\n"Café", "Mar 14, 2026", 1 234.5\nBolt , 1 April 2026, −20\n'],
    ["under a title", `Sales; all regions,,\n,,\n${BODY}`],
    ["under remarks", `Account,12345\nPeriod,March\n${BODY}`],
    ["under a wide remark", `Made,2026-05-01,by Ann\n\n${BODY}`],
    ["with blank rows and columns", BODY.replace(/^(?=.)/gm, ",").replaceAll("\n", ",\n,,,,\n")],
    ["with its header twice", BODY.replace("Bolt", "Name,Day,Amount\nBolt")],
    ["with a sum that has no label", `${BODY},,1214.5\n`],
    ["with a total and a remark", `${BODY}Total,,1214.5\n\nMade by Ann\n`],
    ["in a code fence", `\`\`\`csv\n${BODY}\`\`\`\n`],
    ["with the chat around its fence", `Here it is:\n\`\`\`\n${BODY}\`\`\`\nAnything else?`],
    ["as Markdown", BODY.replace("\n", "\n---,:---:,---:\n").replace(/.+/g, ",$&,").replaceAll(",", " | ")],
  ])("saved %s gives the same rows", async (_, content) => {
    expect((await tableOf(content)).cells).toEqual(SALES);
  });

  it.each(["A,1\nB,2\n,4", "A,1\nB,2\nC,3", "A,1\n,2\n,3"])(
    "keeps the last row of %j, which is no total",
    async (body) => {
      expect((await tableOf(`Name,Sum\n${body}`)).cells).toHaveLength(4);
    },
  );

  it("takes the row above Markdown's rule as the header, though the first record has no figure", async () => {
    const { cells } = await tableOf("| Name | Sum |\n|---|---|\n| Ann | n/a |\n| Bob | 5 |");
    expect(cells.flat()).toEqual(["Name", "Sum", "Ann", null, "Bob", 5]);
  });

  it("keeps a code fence inside a cell", async () => {
    const code = "```\nls\n```\nfails";
    expect((await tableOf(`Name,Body\nAnn,"${code}"`)).cells[1]).toEqual(["Ann", code]);
  });

  it("says which rows it left out, and keeps a customer called Total", async () => {
    const { cells, notes } = await tableOf("Name,Sum\nA,1\nB,2\nSubtotal,3\nTotal,7\nC,4\nGrand total,14");
    expect(cells.flat()).toEqual(["Name", "Sum", "A", 1, "B", 2, "Total", 7, "C", 4]);
    expect(notes).toMatch(/left out.*row 4 "Subtotal", row 7 "Grand total"\n.*kept.*row 5 "Total"/);
  });

  it.each([
    ["Region,2025,2026\nNorth,1,2", ["Region", "2025", "2026"]],
    [",Cost,Cost\n0,1,2", ["A", "Cost", "Cost 2"]],
    ["Name,City,\nAnn,Rome,new\nBob,Oslo,old", ["Name", "City", "C"]],
    ["Name,City,Age\nAnn,Rome,\nBob,Oslo,30", ["Name", "City", "Age"]],
    ["Region,Q1,,Q2,\n,In,Out,In,Out\nNorth,1,2,3,4", ["Region", "Q1 In", "Q1 Out", "Q2 In", "Q2 Out"]],
  ])("names the columns of %j", async (csv, names) => {
    expect((await tableOf(csv)).cells[0]).toEqual(names);
  });

  it.each([
    [
      ["007", "12"],
      ["007", "12"],
    ],
    [
      ["1234567890123456789", "5"],
      ["1234567890123456789", "5"],
    ],
    [["+4915112345678"], ["+4915112345678"]],
    [
      ["12E4", "1.2.10"],
      ["12E4", "1.2.10"],
    ],
    [
      ["1,234", "2,5"],
      [1.234, 2.5],
    ],
    [
      ["1,23,456.5", "1'000", "1.5E+3", "5-"],
      [123456.5, 1000, 1500, -5],
    ],
    [
      ["4.1%", "n/a", "", "-"],
      [0.041, null, null, null],
    ],
    [
      ["TRUE", "false"],
      [true, false],
    ],
    [
      ["01/02/2026", "13/02/2026 2:05 PM"],
      ["2026-02-01", "2026-02-13T14:05:00"],
    ],
    [
      ["3. März 2026", "04-Oct-99"],
      ["2026-03-03", "1999-10-04"],
    ],
  ])("reads the column %j", async (written, values) => {
    expect(await columnOf(written)).toEqual(values);
  });

  it.each<[string[], RegExp, RowsOptions, unknown]>([
    [
      ["1.234", "5"],
      /"1.234" in row 2 of the column "it", which could be 1.234 or 1234.*decimal/,
      { decimal: "," },
      1234,
    ],
    [["01/02/2026"], /could be 2026-02-01 or 2026-01-02.*dates/, { dates: "mdy" }, "2026-01-02"],
    [["26/03/14", "26/03/15"], /could be 2014-03-26 or 2026-03-14.*"ymd"/, { dates: "ymd" }, "2026-03-14"],
    [["26.03.14", "26.03.15"], /could be 2014-03-26 or 2026-03-14.*"dmy"/, { dates: "dmy" }, "2014-03-26"],
    [["26-03-14", "26-03-15"], /could be 2014-03-26 or 2026-03-14.*"ymd"/, { dates: "ymd" }, "2026-03-14"],
    [["14-03-26", "15-03-26", "31-04-26"], /"31-04-26" in row 4/, { text: ["it"] }, "14-03-26"],
    [["1.5", "2,5"], /"2,5" in row 3.*another way/, { text: ["it"] }, "1.5"],
    [["13/02/2026", "02/13/2026"], /row 3.*another way/, { text: ["it"] }, "13/02/2026"],
    [["1", "2", "3O"], /"3O" in row 4.*otherwise holds numbers/, { text: ["it"] }, "1"],
    [["$1", "€2"], /"€2" in row 3.*amounts in \$/, { text: ["it"] }, "$1"],
    [["5%", "0", "5"], /"5" in row 4.*amounts in %/, { text: ["it"] }, "5%"],
  ])("refuses to guess at %j, and names the option that settles it", async (written, error, options, first) => {
    await expect(columnOf(written)).rejects.toThrow(error);
    expect((await columnOf(written, options))[0]).toBe(first);
  });

  it.each([
    [["15/11/25", "15/12/25", "15/01/26"], "2025-11-15"],
    [["14/03/26", "15/03/26", "02/04/26"], "2026-03-14"],
    [["01-Jan-25", "01-Jan-26"], "2025-01-01"],
  ])("takes the year of %j to be last, unasked", async (written, first) => {
    expect((await columnOf(written))[0]).toBe(first);
  });

  it("reads a short year first only when told to", async () => {
    const sortCodes = ["40-12-21", "60-11-04"];
    expect(await columnOf(sortCodes)).toEqual(sortCodes);
    for (const date of ["26/03/14", "26.03.14", "26-3-14", "26-Mar-14"])
      expect(await columnOf([date], { dates: "ymd" })).toEqual(["2026-03-14"]);
    expect(await columnOf(["99-12-31"], { dates: "ymd" })).toEqual(["1999-12-31"]);
  });

  it.each([
    ["Name,Amount\nA,1\nB,1,200.50\nC,3", /more cells in row 3/],
    ['Name,Amount\n"A,1\nB,2', /quotation mark in row 2/],
    ["Betrag\n1.234\n2.500", /could be 1.234 or 1234/],
    ["Ann,12.5\nBob,13.5", /no header/],
    ['[{"a":1}]', /neither CSV nor a workbook/],
    ["", /no rows/],
  ])("refuses %j", async (csv, error) => {
    await expect(tableOf(csv)).rejects.toThrow(error);
  });
});

describe("a workbook", () => {
  it("is read under a merged title and merged headers, with its stored values", async () => {
    const sheet = utils.aoa_to_sheet([
      ["Sales"],
      ["Region", "Code", "Q1", null, "Q2"],
      [null, null, "In", "Day", "In", "Day"],
      ["North", { t: "n", v: 7, z: "000" }, { t: "n", v: 1.234, z: "0" }, { t: "n", v: 46023, z: "m/d/yy" }, 2, null],
      [null, 12, 3, null, 4, null],
    ]);
    sheet["!merges"] = ["A1:F1", "A2:A3", "B2:B3", "C2:D2", "E2:F2", "A4:A5"].map((range) => utils.decode_range(range));
    expect((await tableOf(workbook({ sheet }))).cells).toEqual([
      ["Region", "Code", "Q1 In", "Q1 Day", "Q2 In", "Q2 Day"],
      ["North", "007", 1.234, "2026-01-01", 2, null],
      ["North", "12", 3, null, 4, null],
    ]);
  });

  it("gives the sheet that is named, and otherwise the first with a word on the others", async () => {
    const book = workbook({ Empty: {}, Sales: utils.aoa_to_sheet(SALES), Costs: utils.aoa_to_sheet([["a"], [1]]) });
    expect(await tableOf(book)).toEqual({ cells: SALES, notes: expect.stringContaining('another: "Costs"') });
    expect((await tableOf(book, { sheet: "costs" })).cells).toEqual([["a"], [1]]);
    await expect(tableOf(book, { sheet: "Nope" })).rejects.toThrow(/Its sheets are "Empty", "Sales", "Costs"/);
  });
});

describe("a large table", () => {
  const rows = [["Sales"], ["id", "amount"], ...Array.from({ length: 5000 }, (_, id) => [id, id + 0.5])];
  it.each([
    ["big.csv", Buffer.from(rows.join("\n"))],
    ["big.xlsx", workbook({ Big: utils.aoa_to_sheet(rows) })],
  ])("in %s is shown as its size, columns and first rows", async (name, data) => {
    const { text } = await extract({ document: { name, data }, options: { outlineTables: true } });
    expect(text).toMatch(/"Sales"[\s\S]*5,000 rows and 2 columns:\n\["id","amount"\][\s\S]*4\.5[\s\S]*files\.rows/);
    expect(text).toContain("amounts are numbers");
    expect(text.length).toBeLessThan(700);
  });
});

describe("rows that are written", () => {
  const json = '[{"text":"=1+1","n":-5,"id":1234567890123456789},{"text":"@é, \\"x\\"","code":"007","id":null}]';
  const cells = [
    ["text", "n", "id", "code"],
    ["=1+1", -5, "1234567890123456789", null],
    ['@é, "x"', null, null, "007"],
  ];

  it.each(["csv", "tsv", "xlsx"] as const)("come back the same from %s, with no formula", async (format) => {
    const { data } = await printRows({ format, json });
    expect((await tableOf(data)).cells).toEqual(cells);
    const [sheet = {}] = Object.values(read(data).Sheets);
    expect(sheet.A2.t).toBe("s");
    expect(sheet.A2.f).toBeUndefined();
  });

  it("keep a negative amount that was rounded to text a number, and a name that begins with a sign", async () => {
    const { data } = await printRows({ format: "csv", json: '[{"@id":"a","sum":"7.00"},{"@id":"-b","sum":"-20.50"}]' });
    expect.soft(String(data)).toMatch(/,-20\.50\r\n$/);
    expect.soft((await tableOf(data)).cells[0]).toEqual(["@id", "sum"]);
    expect((await tableOf(data)).cells.slice(1).flat()).toEqual(["a", 7, "-b", -20.5]);
  });

  it("keep every digit in JSON", async () => {
    expect(String((await printRows({ format: "json", json })).data)).toBe(json);
  });
});

describe("a CSV file that goes out", () => {
  it.each([
    ["=1+1,a\n+SUM(A1);@x\t-2+3", "'=1+1,a\n'+SUM(A1);'@x\t'-2+3"],
    ['\uFEFF"=A1", =B1,"x;=cmd|y"', '\uFEFF"\'=A1", \'=B1,"x;\'=cmd|y"'],
    ["-1,2+cmd|x", "'-1,2+cmd|x"],
    ['"-1,2+cmd|x"', '"\'-1,2+cmd|x"'],
    ['-5,+1.5e-3,-,"-1,200.50",-20 €,a=b,"list:\n- one, @ann"', undefined],
  ])("has no cell that would run: %j", (csv, defused = csv) => {
    expect(String(defuseCsv(Buffer.from(csv)))).toBe(defused);
  });

  it("keeps its encoding", () => {
    for (const [mark, encoding] of [
      ["", "latin1"],
      ["\uFEFF", "utf16le"],
    ] as const)
      expect(defuseCsv(Buffer.from(`${mark}=é`, encoding))).toEqual(Buffer.from(`${mark}'=é`, encoding));
  });
});
