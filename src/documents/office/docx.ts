import {
  by,
  heading,
  joinSpans,
  leftOut,
  link,
  mark,
  paragraphs,
  type Span,
  spanning,
  tableRow,
  trackedChange,
} from "../marks.ts";
import type { Part } from "./archive.ts";
import { Numbering } from "./docx-numbering.ts";
import { readDrawing } from "./drawing.ts";
import { readEquation } from "./equation.ts";
import { listLevel } from "./numerals.ts";
import { child, children, findAll, indexBy, lineage, setting, textOf, type Xml } from "./xml.ts";

/** Word's own limit. */
const MAX_COLUMNS = 63;
const CHANGES: Partial<Record<string, string>> = {
  ins: "inserted",
  del: "deleted",
  moveTo: "moved here",
  moveFrom: "moved away",
};
const CHARACTERS: Partial<Record<string, string>> = { tab: "\t", ptab: "\t", br: "\n", cr: "\n", noBreakHyphen: "-" };
/** The signs of the picture fonts that most often carry meaning, by font and code. */
const SYMBOLS: Partial<Record<string, Partial<Record<string, string>>>> = {
  Wingdings: { FC: "✓", FB: "✗", FE: "☑", FD: "☒", "78": "☒", A8: "☐", "6F": "☐", E0: "→" },
  Symbol: { A3: "≤", B3: "≥", B1: "±", B4: "×", B9: "≠", B0: "°", "2D": "−", "6D": "µ" },
};

interface Context {
  /** The part that is being read, whose links are its own. */
  part: Part;
  styles: Map<string | undefined, Xml>;
  numbering: Numbering;
  /** Footnotes, endnotes and comments by kind and id, such as "footnote 2". */
  notes: Map<string, { note: Xml; part: Part }>;
  /** How many notes of each kind have been met. */
  noteCounts: Map<string, number>;
  /** Those of the paragraph that is being read, nearest first. */
  paragraphStyles: Xml[];
}

export function readDocx(document: Part): string {
  const notes = ["footnote", "endnote", "comment"].flatMap((kind) =>
    document
      .related(`${kind}s`)
      .flatMap((part) =>
        children(part.xml, kind).map((note) => [`${kind} ${note.attributes.id}`, { note, part }] as const),
      ),
  );
  const context: Context = {
    part: document,
    styles: indexBy(children(document.related("styles")[0]?.xml, "style"), "styleId"),
    numbering: new Numbering(document.related("numbering")[0]?.xml),
    notes: new Map(notes),
    noteCounts: new Map(),
    paragraphStyles: [],
  };
  const body = readBlocks(child(document.xml, "body"), context);
  // Letters keep their sender, date and reference here. They come first, so that a cut does not lose them.
  const margins = ["header", "footer"].flatMap((place) =>
    document.related(place).map((part) => mark(`page ${place}`, readBlocks(part.xml, { ...context, part }))),
  );
  return paragraphs([...new Set(margins), body]);
}

function readBlocks(parent: Xml | undefined, context: Context): string {
  const blocks = findAll(parent, "p", "tbl", "altChunk", "AlternateContent").map((block) => {
    if (block.name === "p") return readParagraph(block, context);
    if (block.name === "tbl")
      return findAll(block, "tr")
        .map((row) => readRow(row, context))
        .join("\n");
    return block.name === "altChunk" ? leftOut("embedded document") : readBlocks(children(block)[0], context);
  });
  return paragraphs(blocks);
}

function readRow(row: Xml, context: Context): string {
  const empty = (count: number): string[] => Array.from({ length: Math.min(count, MAX_COLUMNS) }, () => "");
  const cells = findAll(row, "tc").flatMap((cell) => {
    const columns = Number(setting(cell, "tcPr", "gridSpan") ?? 1);
    const merge = child(cell, "tcPr", "vMerge");
    const text =
      merge && merge.attributes.val !== "restart" ? "[merged with the cell above]" : readBlocks(cell, context);
    return [spanning(text, 1, columns), ...empty(columns - 1)];
  });
  const text = tableRow([...empty(Number(setting(row, "trPr", "gridBefore") ?? 0)), ...cells]);
  const change = children(child(row, "trPr")).find(({ name }) => CHANGES[name]);
  return change ? trackedChange(`row ${CHANGES[change.name]}`, change.attributes.author, text) : text;
}

function readParagraph(paragraph: Xml, context: Context): string {
  const paragraphStyles = stylesFrom(setting(paragraph, "pPr", "pStyle"), context);
  const inherited = (...path: string[]): string | undefined =>
    [paragraph, ...paragraphStyles].map((source) => setting(source, "pPr", ...path)).find(Boolean);
  // A paragraph that is deleted or hidden gives up its number to the next.
  const ending = child(paragraph, "pPr", "rPr");
  const isCounted = !child(ending, "del") && !child(ending, "moveFrom") && !isOn(child(ending, "vanish"));
  const label = isCounted && context.numbering.next(inherited("numPr", "numId"), listLevel(inherited("numPr", "ilvl")));
  const words = readInline(paragraph, { ...context, paragraphStyles });
  const text = label ? `${label} ${words}` : words;

  const name = /^(?:title|heading (\d))$/i.exec(setting(paragraphStyles[0], "name") ?? "");
  const level = name ? Number(name[1] ?? 1) : Number(inherited("outlineLvl")) + 1;
  return level <= 9 && text.trim() ? heading(level, text) : text;
}

const stylesFrom = (id: string | undefined, { styles }: Context): Xml[] =>
  lineage(styles, id, (style) => setting(style, "basedOn"));

const isOn = (flag: Xml | undefined): boolean =>
  flag !== undefined && !["0", "false", "off"].includes(flag.attributes.val ?? "1");

function readInline(parent: Xml | undefined, context: Context): string {
  return joinSpans(
    children(parent).map((node) => (node.name === "r" ? readRun(node, context) : { text: readPiece(node, context) })),
  );
}

function readRun(run: Xml, context: Context): Span {
  const sources = [run, ...stylesFrom(setting(run, "rPr", "rStyle"), context), ...context.paragraphStyles];
  const property = (name: string): Xml | undefined => sources.map((source) => child(source, "rPr", name)).find(Boolean);
  const position = property("vertAlign")?.attributes.val;
  return {
    text: readInline(run, context),
    isHidden: isOn(property("vanish")),
    isStruck: isOn(property("strike")) || isOn(property("dstrike")),
    raised: Number(position === "superscript") - Number(position === "subscript"),
  };
}

function readPiece(node: Xml, context: Context): string {
  const { name, attributes } = node;
  if (name.endsWith("Pr")) return "";
  const change = CHANGES[name];
  if (change) return trackedChange(change, attributes.author, readInline(node, context));
  switch (name) {
    case "t":
    case "delText":
      return textOf(node);
    case "sym":
      return SYMBOLS[attributes.font ?? ""]?.[attributes.char?.slice(-2).toUpperCase() ?? ""] ?? leftOut("symbol");
    case "hyperlink":
      return link(readInline(node, context), context.part.address(attributes.id));
    case "instrText":
      return mark("link", /HYPERLINK\s+"([^"]+)"/.exec(textOf(node))?.[1] ?? "");
    case "oMath":
      return readEquation(node);
    case "oMathPara":
      return children(node, "oMath").map(readEquation).join("\n");
    case "footnoteReference":
    case "endnoteReference":
    case "commentReference":
      return readNote(name.replace("Reference", ""), attributes.id, context);
    case "sdt":
      return isOn(child(node, "sdtPr", "showingPlcHdr"))
        ? mark("not filled in", readInline(node, context))
        : readInline(node, context);
    case "checkBox":
      return isOn(child(node, "checked") ?? child(node, "default")) ? "☒" : "☐";
    case "ddList":
      return (
        children(node, "listEntry")[Number(setting(node, "result") ?? setting(node, "default") ?? 0)]?.attributes.val ??
        ""
      );
    case "rt":
      return mark("read as", readInline(node, context));
    case "drawing":
    case "pict":
      return readFigure(node, context);
    case "object":
      return leftOut("embedded file or equation");
    case "AlternateContent":
      return readInline(children(node)[0], context);
    default:
      return CHARACTERS[name] ?? readInline(node, context);
  }
}

/** Notes stand where they are referred to, so that a cut cannot part them from their sentence. */
function readNote(kind: string, id: string | undefined, context: Context): string {
  const { note, part } = context.notes.get(`${kind} ${id}`) ?? {};
  if (!note || !part) return "";
  context.notes.delete(`${kind} ${id}`);
  const count = (context.noteCounts.get(kind) ?? 0) + 1;
  context.noteCounts.set(kind, count);
  const label = kind === "comment" ? by(kind, note.attributes.author) : `${kind} ${count}`;
  return mark(label, readBlocks(note, { ...context, part }).trim());
}

function readFigure(figure: Xml, context: Context): string {
  const description = findAll(figure, "docPr")[0]?.attributes.descr;
  const pieces = findAll(figure, "txbxContent", "textpath", "pic", "imagedata", "chart", "relIds").map((node) => {
    if (node.name === "txbxContent") return mark("text box", readBlocks(node, context));
    if (node.name === "textpath") return mark("watermark or word art", node.attributes.string ?? "");
    return ["pic", "imagedata"].includes(node.name) ? leftOut("picture", description) : readDrawing(node, context.part);
  });
  return pieces.join("");
}
