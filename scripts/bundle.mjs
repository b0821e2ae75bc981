// Bundles the console's browser part, the `deputy` command and its helper processes, each with the licences of what it holds.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { lighterPrisma } from "./lighter-prisma.mjs";

/**
 * A package under `dependencies` is loaded from node_modules when it is first needed. Every other one is bundled: those
 * that each start loads, since finding their thousand files takes longer than all the rest of a start, and those that
 * would install far more than Deputy uses of them.
 */
const INSTALLED = Object.keys(JSON.parse(readFileSync("package.json", "utf8")).dependencies);
/** Bundled packages use the installed copy of these. One's class is recognised by a name that bundling would change. */
const SHARED_WITH_BUNDLED = ["ioredis", "abort-controller"];
/** What the bundled packages can do without. */
const LEFT_OUT = ["pg-native", "@valkey/valkey-glide", "msgpackr-extract", "encoding", "canvas"];

const installedPackagesStayOutside = {
  name: "installed packages stay outside",
  setup(bundler) {
    bundler.onResolve({ filter: /^[^./]/ }, ({ path, importer }) => {
      const isInstalled = INSTALLED.some((name) => path === name || path.startsWith(`${name}/`));
      // A bundled package may need another version, and then gets its own copy.
      const isOurs = !importer.includes("node_modules") || SHARED_WITH_BUNDLED.includes(path);
      return isInstalled && isOurs ? { path, external: true } : undefined;
    });
  },
};

const FOR_NODE = {
  outbase: "src",
  outdir: "dist",
  // As deep as the command, since `config/paths.ts` finds the package from where it stands.
  chunkNames: "chunks/[name]-[hash]",
  splitting: true,
  platform: "node",
  target: "node20.19",
  mainFields: ["module", "main"],
  external: LEFT_OUT,
  plugins: [installedPackagesStayOutside, lighterPrisma],
  // Node keeps the source in memory. Names stay, so that a stack trace can be read.
  minifyWhitespace: true,
  lineLimit: 500,
  banner: {
    js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
  },
};

await bundle("dist/console/public/licences.txt", {
  entryPoints: ["main.tsx", "styles/styles.css", "index.html", "icon.svg"].map((file) =>
    join("src/console/browser", file),
  ),
  outdir: "dist/console/public",
  entryNames: "[name]",
  assetNames: "[name]-[hash]",
  loader: { ".html": "copy", ".svg": "copy", ".woff2": "file" },
  minify: true,
  target: ["chrome123", "firefox120", "safari17.5"],
});

await bundle("dist/cli/licences.txt", { ...FOR_NODE, entryPoints: ["src/cli/main.ts", "src/cli/demo.ts"] });

await bundle("dist/documents/licences.txt", {
  ...FOR_NODE,
  entryPoints: [
    "sandbox/main",
    "models/cursor/step-worker",
    "documents/isolate-main",
    // The work that `documents/isolate.ts` is given.
    "documents/extract",
    "documents/shrink",
    "documents/tables/extract-rows",
    "documents/tables/print-rows",
    "tools/charts/render",
    "tools/web/page-text",
  ].map((name) => `src/${name}.ts`),
});

async function bundle(licenceFile, options) {
  const common = { bundle: true, format: "esm", legalComments: "none", metafile: true, logLevel: "warning" };
  const { metafile } = await build({ ...common, ...options });
  const packages = Object.keys(metafile.inputs).flatMap(
    (file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? [],
  );
  const licences = [...new Set(packages)].map((folder) => {
    const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
    const { name, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    return `${name}\n\n${file ? readFileSync(join(folder, file), "utf8") : license}`;
  });
  writeFileSync(licenceFile, licences.join("\n\n"));
}
