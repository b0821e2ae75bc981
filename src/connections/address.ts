import { type Definition, isUrl, MASK } from "./schemas.ts";

/** How a name ends when its value is a secret. `author`, `keyspace` and `max-tokens` are not such names. */
const NAME = String.raw`[\w.-]*(?:key|token|secret|pass|passwd|password|auth|authorization|sig|signature)`;
const SECRET_FLAG = new RegExp(`^--?(?!-?no-)${NAME}$`, "i");
/** The value of an assignment or header, of a parameter in a URL, or the password in one. */
const SECRET = new RegExp(
  [
    String.raw`(?<=^(?:--header=)?${NAME}(?:=|: ?))\S.*`,
    String.raw`(?<=[?&]${NAME}=)[^&#\s]+`,
    String.raw`(?<=://[^:/@\s]*:)[^/?#\s]+(?=@)`,
  ].join("|"),
  "gi",
);

/** Changes each secret in a connection's URLs and arguments. `place` names it, the same whatever its value. */
function mapSecrets(definition: Definition, change: (secret: string, place: string) => string): Definition {
  function inText(text: string, field: string, flag = ""): string {
    let count = 0;
    const swap = (secret: string): string => change(secret, `${field}#${++count}`);
    return SECRET_FLAG.test(flag) && !text.startsWith("-") ? swap(text) : text.replace(SECRET, swap);
  }
  const { url, args, openapi, baseUrl } = definition;
  return {
    ...definition,
    ...(url && { url: inText(url, "url") }),
    ...(args && { args: args.map((arg, index) => inText(arg, `args.${index}`, args[index - 1])) }),
    ...(isUrl(openapi) && { openapi: inText(openapi, "openapi") }),
    ...(baseUrl && { baseUrl: inText(baseUrl, "baseUrl") }),
  };
}

/** The definition as it is stored and shown, and the secrets that were taken out of it. */
export function liftSecrets(whole: Definition): { definition: Definition; address: Record<string, string> } {
  const address: Record<string, string> = {};
  const definition = mapSecrets(whole, (secret, place) => {
    address[place] = secret;
    return MASK;
  });
  return { definition, address };
}

export const withSecrets = (definition: Definition, address: Record<string, string> = {}): Definition =>
  mapSecrets(definition, (mask, place) => address[place] ?? mask);
