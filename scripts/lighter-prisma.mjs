// Two changes to how Prisma is bundled, which together spare a tenth of an idle Deputy's memory.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

export const lighterPrisma = {
  name: "lighter Prisma",
  setup(bundler) {
    bundler.onLoad({ filter: /@prisma.client.runtime.client\.m?js$/ }, withSmallTables);
    bundler.onLoad({ filter: /@prisma.*wasm-base64\.mjs$/ }, asFile);
  },
};

/**
 * Prisma keeps some 2,000 small tables of fields, each an object with numbers for keys. V8 makes those arrays that are
 * nearly all holes. One far key, which nothing looks up, has it keep them as hash tables instead.
 */
function withSmallTables({ path }) {
  const source = readFileSync(path, "utf8");
  const contents = source.replace(/\{edges:(\w+)\}/g, "{edges:Object.assign({[2**30]:undefined},$1)}");
  if (contents === source) throw new Error("Prisma builds its tables in another way. Measure idle memory again.");
  return { contents };
}

/** The query compiler's base64 would stay in memory twice, as source and as a string. Prisma takes the bytes as well. */
async function asFile({ path }) {
  const { wasm } = await import(pathToFileURL(path).href);
  mkdirSync("dist/chunks", { recursive: true });
  writeFileSync("dist/chunks/query-compiler.wasm", wasm, "base64");
  return {
    contents: `import { readFileSync } from "node:fs";
      export const wasm = readFileSync(new URL("query-compiler.wasm", import.meta.url));`,
  };
}
