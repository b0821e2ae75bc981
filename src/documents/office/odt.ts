import {
  by,
  heading,
  joinSpans,
  type Look,
  leftOut,
  link,
  mark,
  paragraphs,
  type Span,
  spanning,
  tableRow,
  trackedChange,
} from "../marks.ts";
import type { Archive } from "./archive.ts";
import { countItem, listLevel, numeral } from "./numerals.ts";
import { child, children, findAll, indexBy, lineage, textOf, type Xml } from "./xml.ts";

const MAX_REPEATS = 100;
/** Declarations, templates and old text, none of which is drawn where it stands. */
const UNDRAWN = /^(tracked-changes|forms|number|ruby-text|page-number|title|desc)$|-(decls|source)$/;

interface List {
  style: Xml | undefined;
  counts: number[];
}

/** The text of OpenDocument files: all of a document or presentation, and what a spreadsheet's cells hold. */
export class OpenText {
  readonly body: Xml | undefined;
  readonly #archive: Archive;
  readonly #common: Xml | undefined;
  #styles: Map<string | undefined, Xml>;
  readonly #listStyles: Map<string | undefined, Xml>;
  readonly #changes: Map<string | undefined, Xml>;
  readonly #outline: List;
  /** By id, and the latest of each style by the style's name. */
  readonly #lists = new Map<string | undefined, List>();
  /** The tracked insertion that has begun and not ended. It may run over paragraphs. */
  #insertion: Xml | undefined;

  constructor(archive: Archive) {
    const content = archive.xml("content.xml");
    this.#archive = archive;
    this.#common = archive.xml("styles.xml");
    const styles = [...children(child(this.#common, "styles")), ...children(child(content, "automatic-styles"))];
    this.body = children(child(content, "body"))[0];
    this.#styles = indexBy(
      styles.filter(({ name }) => name === "style"),
      "name",
    );
    this.#listStyles = indexBy(
      styles.filter(({ name }) => name === "list-style"),
      "name",
    );
    this.#changes = indexBy(children(child(this.body, "tracked-changes")), "id");
    this.#outline = { style: styles.find(({ name }) => name === "outline-style"), counts: [] };
  }

  readDocument(): string {
    const body = this.readBlocks(this.body);
    // The margins have styles of their own, under the same names as the body's.
    this.#styles = indexBy(findAll(this.#common, "style"), "name");
    const margins = children(child(this.#common, "master-styles"))
      .flatMap((page) => children(page))
      .filter(({ name, attributes }) => /^(header|footer)/.test(name) && attributes.display !== "false")
      .map((margin) => mark(`page ${margin.name.split("-")[0]}`, this.readBlocks(margin)));
    return paragraphs([...new Set(margins), body]);
  }

  readSlides(): string {
    const slides = children(this.body, "page").map((slide, index) => {
      const isHidden = this.property(slide, "drawing-page", "visibility") === "hidden";
      return paragraphs([heading(2, `Slide ${index + 1}${isHidden ? " (hidden)" : ""}`), this.readBlocks(slide)]);
    });
    return paragraphs(slides);
  }

  /** What the element's style, or one that it is based on, says. */
  property(element: Xml, group: string, name: string): string | undefined {
    return this.#stylesOf(element)
      .map((style) => child(style, `${group}-properties`)?.attributes[name])
      .find(Boolean);
  }

  #stylesOf({ attributes }: Xml): Xml[] {
    return lineage(this.#styles, attributes["style-name"], (style) => style.attributes["parent-style-name"]);
  }

  readBlocks(parent: Xml | undefined): string {
    return paragraphs(children(parent).map((block) => this.readBlock(block)));
  }

  readBlock(block: Xml): string {
    const { name, attributes } = block;
    if (UNDRAWN.test(name)) return "";
    switch (name) {
      case "p":
      case "h":
        return this.#readParagraph(block, name === "h" ? this.#outlineLabel(block) : undefined);
      case "list":
        return this.#readList(block, this.#listFor(block), 0);
      case "table":
        return findAll(block, "table-row")
          .map((row) => this.#readRow(row))
          .join("\n");
      case "section":
        return attributes.display === "none" || attributes["is-hidden"] === "true"
          ? mark("hidden", this.readBlocks(block))
          : this.readBlocks(block);
      case "frame":
        return this.#readFrame(block);
      case "note":
        return mark(
          `${attributes["note-class"]} ${textOf(child(block, "note-citation"))}`,
          this.readBlocks(child(block, "note-body")).trim(),
        );
      case "notes":
        return mark("speaker's notes", this.readBlocks(block));
      case "annotation":
        return mark(by("comment", textOf(child(block, "creator"))), this.readBlocks(block));
      case "control":
        return this.#readControl(block);
      case "change":
      case "change-start":
      case "change-end":
        return this.#readChange(block);
      default:
        return this.readBlocks(block);
    }
  }

  readLine(paragraph: Xml): string {
    const pieces: { author: string | undefined; spans: Span[] }[] = [];
    const add = (span: Span): void => {
      const author = this.#insertion && authorOf(this.#insertion);
      if (pieces.length === 0 || pieces.at(-1)?.author !== author) pieces.push({ author, spans: [] });
      pieces.at(-1)?.spans.push(span);
    };
    this.#addSpans(paragraph, {}, add);
    return pieces
      .map(({ author, spans }) =>
        author === undefined ? joinSpans(spans) : trackedChange("inserted", author, joinSpans(spans)),
      )
      .join("");
  }

  #addSpans(parent: Xml, outer: Look, add: (span: Span) => void): void {
    const [display, strike, position] = ["display", "text-line-through-style", "text-position"].map((name) =>
      this.property(parent, "text", name),
    );
    const look = {
      isHidden: outer.isHidden || display === "none" || parent.attributes["is-hidden"] === "true",
      isStruck: strike ? strike !== "none" : outer.isStruck,
      raised: position ? Number.parseFloat(position.replace("super", "1").replace("sub", "-1")) : outer.raised,
    };
    for (const node of parent.content) {
      const text = typeof node === "string" ? node.replace(/[ \t\r\n]+/g, " ") : this.#readPiece(node);
      if (text !== undefined) add({ ...look, text });
      else if (typeof node !== "string") this.#addSpans(node, look, add);
    }
  }

  /** Nothing, for an element that only wraps text. */
  #readPiece(node: Xml): string | undefined {
    const { name, attributes } = node;
    if (name === "s") return " ".repeat(Math.min(Number(attributes.c ?? 1), MAX_REPEATS));
    if (name === "tab") return "\t";
    if (name === "line-break") return "\n";
    if (name === "a") return link(this.readLine(node), attributes.href);
    const isBlock = /^(frame|note|annotation|control|change.*)$/.test(name) || UNDRAWN.test(name) || child(node, "p");
    return isBlock ? this.readBlock(node) : undefined;
  }

  #readChange({ name, attributes }: Xml): string {
    const region = this.#changes.get(attributes["change-id"]);
    const insertion = child(region, "insertion");
    if (insertion) this.#insertion = name === "change-start" ? insertion : undefined;
    const deletion = child(region, "deletion");
    return deletion
      ? trackedChange(
          "deleted",
          authorOf(deletion),
          findAll(deletion, "p", "h")
            .map((old) => this.readLine(old))
            .join(" "),
        )
      : "";
  }

  #readParagraph(paragraph: Xml, label: string | undefined): string {
    const text = [label, this.readLine(paragraph)].filter(Boolean).join(" ");
    return paragraph.name === "h" && text ? heading(Number(paragraph.attributes["outline-level"] ?? 1), text) : text;
  }

  #outlineLabel(title: Xml): string | undefined {
    const { "outline-level": level = 1, "is-list-header": isUnnumbered, "start-value": start } = title.attributes;
    const ownList = this.#stylesOf(title)
      .map(({ attributes }) => attributes["list-style-name"])
      .find((name) => name !== undefined);
    return isUnnumbered === "true" || ownList === ""
      ? undefined
      : nextLabel(this.#outline, listLevel(Number(level) - 1), start);
  }

  #listFor({ attributes }: Xml): List {
    const { id, "style-name": style, "continue-list": continued, "continue-numbering": continues } = attributes;
    const earlier = this.#lists.get(continued ?? (continues === "true" ? style : undefined));
    const list = { style: this.#listStyles.get(style) ?? this.#outline.style, counts: earlier?.counts ?? [] };
    for (const key of [id, style]) if (key) this.#lists.set(key, list);
    return list;
  }

  #readList(element: Xml, list: List, level: number): string {
    const texts = children(element).flatMap((item) =>
      children(item)
        .filter(({ name }) => name !== "number" && name !== "soft-page-break")
        .map((block, index) => {
          if (block.name === "list") return this.#readList(block, list, listLevel(level + 1));
          const isFirst = index === 0 && item.name === "list-item";
          return this.#readParagraph(
            block,
            isFirst ? nextLabel(list, level, item.attributes["start-value"]) : undefined,
          );
        }),
    );
    return paragraphs(texts);
  }

  #readRow(row: Xml): string {
    const cells = children(row).flatMap((cell) => {
      const {
        "number-rows-spanned": rows,
        "number-columns-spanned": columns,
        "number-columns-repeated": repeats = 1,
      } = cell.attributes;
      const text = cell.name === "table-cell" ? spanning(this.readBlocks(cell), Number(rows), Number(columns)) : "";
      return Array.from({ length: Math.min(Number(repeats), MAX_REPEATS) }, () => text);
    });
    return tableRow(cells);
  }

  /** A frame holds one thing, then pictures of it for programs that cannot draw it. */
  #readFrame(frame: Xml): string {
    const [content] = children(frame);
    const description = textOf(child(frame, "desc") ?? child(frame, "title"));
    if (content?.name === "image") return leftOut("picture", description);
    if (content?.name === "table") return this.readBlock(content);
    if (content?.name === "text-box")
      return this.body?.name === "presentation" ? this.readBlocks(content) : mark("text box", this.readBlocks(content));
    const object = this.#archive.xml(`${content?.attributes.href?.replace(/^\.\//, "")}/content.xml`);
    // A formula keeps the line that was typed to make it, and a chart the table that it draws.
    if (object?.name === "math")
      return mark("equation", textOf(findAll(object, "annotation")[0])) || leftOut("equation");
    const chart = child(object, "body", "chart");
    const numbers = findAll(chart, "table").map((table) => this.readBlock(table));
    return mark("chart", numbers.join("\n")) || leftOut("embedded file", description);
  }

  #readControl({ attributes }: Xml): string {
    const forms = findAll(child(this.body, "forms"), "form");
    const field = forms.flatMap((form) => children(form)).find((one) => one.attributes.id === attributes.control);
    const {
      name,
      label = name,
      "current-value": value,
      "current-state": state,
      "current-selected": isSelected,
    } = field?.attributes ?? {};
    if (field?.name === "checkbox" || field?.name === "radio")
      return `${state === "checked" || isSelected === "true" ? "☒" : "☐"} ${label}`;
    return value === undefined ? leftOut("form field", label) : mark(`form field ${label}`, value);
  }
}

const authorOf = (change: Xml): string => textOf(child(change, "change-info", "creator"));

/** Counts the list's next item, and gives its label, such as "2.1" or "(c)". */
function nextLabel({ style, counts }: List, level: number, start: string | undefined): string | undefined {
  const formatAt = (at: number): Xml["attributes"] =>
    children(style).find(({ attributes }) => Number(attributes.level) === at + 1)?.attributes ?? {};
  countItem(counts, level, (at) => Number(formatAt(at)["start-value"] ?? 1));
  if (start) counts[level] = Number(start);
  const {
    "bullet-char": bullet,
    "num-format": first,
    "num-prefix": prefix = "",
    "num-suffix": suffix = "",
    "display-levels": shown = 1,
  } = formatAt(level);
  if (bullet) return `${"  ".repeat(level)}-`;
  if (!first) return undefined;
  const numerals = counts.map((count, at) => numeral(count, formatAt(at)["num-format"]?.split(",")[0]));
  return prefix + numerals.slice(-Number(shown)).join(".") + suffix;
}
