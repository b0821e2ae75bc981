// The server's sentences are written for models and messengers too, so they speak of ids. Here a reader gets names.

/** Someone who joins is `ann-3f9c2a`, their agent `ann-3f9c2a-agent`, and a restriction `ann-3f9c2a-own-…`. */
const JOINED = /-[\da-f]{6}$/;
const ID = String.raw`(?:(?:team|person|agent|job):|[Tt]he (?:agent|policy) )?([a-z\d][a-z\d-]*)`;
/** After a name, as in "Ann (member ann-3f9c2a)". */
const BRACKETED = String.raw` \((?:(owner|member) )?${ID}\)`;
/** After a command an id is there to be typed, and before a role it is the name that someone chose. */
const BARE = String.raw`(?<![\w/@-]|/\w+ )${ID}(?![\w/@-]|\.\w| \((?:owner|member) )`;
/** What Deputy quotes is matched only to be passed over. */
const MENTION = new RegExp(`“.*”|${BRACKETED}|${BARE}`, "gs");

/** For a name inside a string. One that reads from right to left would turn the words around it. */
export const isolated = (name: string): string => `\u2068${name}\u2069`;

/** A member's restriction is called after them. Any other policy's id was chosen. */
export function nameOfPolicy(names: Record<string, string>, id: string): string | undefined {
  const [, adder] = /^(.+)-own-[\da-f]{12}$/.exec(id) ?? [];
  return adder && `${isolated(names[`person:${adder}`] ?? "someone")}'s restriction`;
}

/** Each kind has its own shape of id. `build-agent` is nobody's agent unless there is a person `build`. */
function nameOf(names: Record<string, string>, id: string, mention: string): string | undefined {
  if (id.includes("-own-") || mention.includes("policy ")) return nameOfPolicy(names, id);
  if (/^[\da-f]{20}$/.test(id)) return names[`job:${id}`];
  if (mention.includes("job:")) return undefined;
  const [, whose] = /^(.+)-agent(-[\da-f]{6})?$/.exec(id) ?? [];
  if (whose) return JOINED.test(whose) || names[`person:${whose}`] ? names[`agent:${id}`] : undefined;
  return JOINED.test(id) ? names[`person:${id}`] : undefined;
}

/** Puts names in the place of the ids that Deputy made up. An id that someone chose stays. */
export const withNames = (names: Record<string, string>, text: string): string =>
  text.replace(MENTION, (mention, role?: string, bracketed?: string, bare = "") => {
    const name = nameOf(names, bracketed ?? bare, mention);
    if (!name) return mention;
    if (!bracketed) return isolated(name);
    // Two people of one name are told apart by their ids.
    if (name.includes(bracketed)) return mention;
    if (role) return ` (${role})`;
    return text.includes(name + mention) ? "" : ` (${isolated(name)})`;
  });
