// The world that a script sees. `installGlobals` is sent into QuickJS as source text, so it can use nothing else.
// Nothing here guards anything: a script that tampers with it can still only ask for calls.

export interface Host {
  request(name: string, json: string): void;
  log(line: string): void;
  returned(value: string | undefined): void;
  threw(error: unknown): void;
}

export interface Guest {
  run(script: () => Promise<unknown>): void;
  /** Settles the oldest call that has no answer. */
  answer(text: string, isError: boolean): void;
}

declare const JSON: typeof globalThis.JSON & { rawJSON(literal: string): unknown };

// oxlint-disable unicorn/consistent-function-scoping -- See above.
export function installGlobals(host: Host, toolNames: string[]): Guest {
  const unanswered: Guest["answer"][] = [];

  function call<T>(name: string, args: unknown, read: (text: string) => T): Promise<T> {
    // Made now, while the stack still holds the script's line.
    const error = new Error();
    return new Promise<string>((resolve, reject) => {
      host.request(name, JSON.stringify(args ?? {}, exactly));
      unanswered.push((text, isError) =>
        isError ? reject(Object.assign(error, { message: `${name}: ${text}` })) : resolve(text),
      );
    }).then(read);
  }

  /** JSON would send another id in place of a long one, and null in place of a sum that went wrong. */
  function exactly(key: string, value: unknown): unknown {
    if (typeof value !== "number") return value;
    if (!Number.isFinite(value)) throw new RangeError(`"${key}" is ${value}, so the call was not made.`);
    if (Math.abs(value) > Number.MAX_SAFE_INTEGER && Math.abs(value) < 1e21)
      throw new RangeError(`"${key}" has too many digits for a number. Write it as a BigInt (123n) or a string.`);
    return value;
  }

  function parse(text: string): unknown {
    try {
      return JSON.parse(text, /\d{16}/.test(text) ? keepDigits : undefined);
    } catch {
      return text;
    }
  }

  function keepDigits(_key: string, value: unknown, { source = "" } = {}): unknown {
    return typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(source) ? BigInt(source) : value;
  }

  function show(value: unknown): string {
    if (typeof value !== "object" || value === null || value instanceof Error) return String(value);
    return JSON.stringify(value, (_key, inner: unknown) => {
      if (inner instanceof Map) return Object.fromEntries(inner);
      if (inner instanceof Set) return [...inner];
      if (inner instanceof Promise) return "[a promise that was not awaited]";
      return inner instanceof Error || (typeof inner === "number" && !Number.isFinite(inner)) ? String(inner) : inner;
    });
  }

  function toObjects(text: string): unknown[] {
    const { columns, values, notes }: { columns: string[]; values: unknown[][]; notes: string[] } = JSON.parse(text);
    for (const note of notes) host.log(`[${note}]`);
    // A literal is several times faster here than a loop over the columns.
    const fields = columns.map((name, index) => `[${JSON.stringify(name)}]: values[${index}][row]`);
    const loop = `for (let row = 0; row < count; row++) rows.push({${fields.join()}})`;
    // oxlint-disable-next-line typescript/no-implied-eval -- This runs inside the sandbox.
    return new Function("values", "count", `const rows = []; ${loop}; return rows`)(values, values[0]?.length);
  }

  const toolNamed = (name: string) => (args: unknown) => call(name, args, parse);
  // A tool that is not listed can still be named, so that the gate says why it is refused.
  const tools = new Proxy(Object.fromEntries(toolNames.map((name) => [name, toolNamed(name)])), {
    get: (listed, name) =>
      typeof name === "symbol" || name in listed || name === "then" || name === "toJSON"
        ? Reflect.get(listed, name)
        : toolNamed(name),
  });
  const files = {
    text: (path: string) => call("files_read", { path }, (text) => text),
    rows: (path: string, options = {}) => call("files_read", { path, rows: options }, toObjects),
    write: async (path: string, content: unknown) =>
      call(
        "files_write",
        typeof content === "string"
          ? { path, content }
          : { path, content: JSON.stringify(content, exactly), rows: true },
        parse,
      ),
  };
  const skills = {
    /** A skill's file is a script like any other, with `input` in scope. */
    async run(name: string, path: string, input: unknown): Promise<unknown> {
      if (!/\.[cm]?js$/i.test(path)) throw new TypeError(`skills.run runs only JavaScript files, and not ${path}.`);
      const { stack } = new Error();
      const code = await call("skill_read", { name, path }, (text) => text.replace(/^#!.*/, ""));
      try {
        // oxlint-disable-next-line typescript/no-implied-eval -- This runs inside the sandbox.
        return await new Function("input", `return (async () => {${code}\n})()`)(input);
      } catch (error) {
        if (!(error instanceof Error)) throw error;
        // `Function` puts two lines before the code. The stack becomes the caller's, to give the script's line too.
        const line = Number(/<input>:(\d+)/.exec(error.stack ?? "")?.[1]) - 2;
        throw Object.assign(error, { message: `${error.message} (${path}${line > 0 ? `, line ${line}` : ""})`, stack });
      }
    },
  };
  const log = (...values: unknown[]): void => host.log(values.map(show).join(" "));
  Object.assign(globalThis, {
    tools,
    files,
    skills,
    console: { log, info: log, warn: log, error: log, debug: log, table: log },
  });

  Object.defineProperty(BigInt.prototype, "toJSON", {
    value(this: bigint) {
      return JSON.rawJSON(String(this));
    },
  });

  return {
    run: (script) =>
      void script()
        .then((value) => host.returned(value === undefined ? undefined : show(value)))
        .catch((error: unknown) => host.threw(error instanceof Error ? error : show(error))),
    answer: (text, isError) => unanswered.shift()?.(text, isError),
  };
}
