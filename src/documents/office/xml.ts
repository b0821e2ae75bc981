import { Parser } from "htmlparser2";

/** An element. Names lose their prefixes, which each program may choose for itself. */
export interface Xml {
  name: string;
  attributes: Partial<Record<string, string>>;
  content: (Xml | string)[];
}

/** The root element. Of XML that stops short, as much as there is. */
export function parseXml(xml: string): Xml | undefined {
  const top: Xml = { name: "document", attributes: {}, content: [] };
  const open = [top];
  new Parser(
    {
      onopentag(name, given) {
        const element: Xml = { name: localName(name), attributes: {}, content: [] };
        for (const [key, value] of Object.entries(given)) {
          // Of `id` and `r:id`, the second is the one that leads somewhere.
          if (key.includes(":")) element.attributes[localName(key)] = value;
          else element.attributes[key] ??= value;
        }
        open.at(-1)?.content.push(element);
        open.push(element);
      },
      ontext: (text) => open.at(-1)?.content.push(text),
      onclosetag: () => open.pop(),
    },
    { xmlMode: true },
  ).end(xml);
  return children(top)[0];
}

const localName = (name: string): string => name.slice(name.indexOf(":") + 1);

export function children(parent: Xml | undefined, name?: string): Xml[] {
  return (parent?.content ?? []).filter(
    (node): node is Xml => typeof node !== "string" && (!name || node.name === name),
  );
}

/** The first child with the first name, its first child with the second, and so on. */
export function child(parent: Xml | undefined, ...path: string[]): Xml | undefined {
  return path.reduce((element, name) => children(element, name)[0], parent);
}

/** The outermost elements with any of these names, at any depth. */
export function findAll(parent: Xml | undefined, ...names: string[]): Xml[] {
  return children(parent).flatMap((element) => (names.includes(element.name) ? element : findAll(element, ...names)));
}

export function textOf(node: Xml | string | undefined): string {
  return typeof node === "string" ? node : (node?.content.map(textOf).join("") ?? "");
}

/** Office Open XML keeps most settings as the `val` of a child. */
export function setting(parent: Xml | undefined, ...path: string[]): string | undefined {
  return child(parent, ...path)?.attributes.val;
}

export function indexBy(elements: Xml[], attribute: string): Map<string | undefined, Xml> {
  return new Map(
    elements.flatMap((element) => {
      const key = element.attributes[attribute];
      return key === undefined ? [] : [[key, element] as const];
    }),
  );
}

const MAX_STYLE_DEPTH = 20;
type Id = string | undefined;

/** A style and those that it is based on. */
export function lineage(styles: Map<Id, Xml>, id: Id, baseOf: (style: Xml) => Id): Xml[] {
  const found: Xml[] = [];
  for (let style = styles.get(id); style && found.length < MAX_STYLE_DEPTH; style = styles.get(baseOf(style)))
    found.push(style);
  return found;
}
