const MAX_PREPARED = 300;
/** Each length of an IN list or a VALUES list is a statement of its own. */
const LONG_LIST = /IN \((\$\d+, ?){4}|\), ?\(\$\d\d/;

/** A named statement is parsed once for each connection and kept for its life. An empty name keeps nothing. */
export function statementNamer(): (query: { sql: string }) => string {
  const names = new Map<string, string>();
  return ({ sql }) => {
    const known = names.get(sql);
    if (known) return known;
    if (names.size >= MAX_PREPARED || LONG_LIST.test(sql)) return "";
    const name = `s${names.size}`;
    names.set(sql, name);
    return name;
  };
}
