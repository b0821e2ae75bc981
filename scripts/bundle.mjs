// Bundles the console's browser part and the `deputy` command, each with the licences of the packages that it holds.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

/**
 * What nearly every start loads. Finding and reading their thousand files takes Node longer than everything else that a
 * start does. Any other package is loaded from node_modules when it is first needed.
 */
const BUNDLED =
  /^(zod|hono|@hono\/node-server|commander|pino|pg|@prisma\/(client|adapter-pg)|bullmq|grammy|@anthropic-ai\/sdk|jose|marked|picomatch|tokenx|@marcbachmann\/cel-js|lru-cache|p-limit)($|\/)/;
/** Their optional or native dependencies, and one whose class is recognised by a name that bundling would change. */
const NEVER_BUNDLED = ["pg-native", "ioredis", "@valkey/valkey-glide", "msgpackr", "encoding", "abort-controller"];

const otherPackagesStayOutside = {
  name: "other packages stay outside",
  setup(bundler) {
    bundler.onResolve({ filter: /^[^./]/ }, ({ path, importer }) =>
      BUNDLED.test(path) || importer.includes("node_modules") ? undefined : { path, external: true },
    );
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

await bundle("dist/cli/licences.txt", {
  entryPoints: ["src/cli/main.ts"],
  outdir: "dist/cli",
  splitting: true,
  platform: "node",
  target: "node20.19",
  mainFields: ["module", "main"],
  external: NEVER_BUNDLED,
  plugins: [otherPackagesStayOutside],
  // Node keeps the source in memory. Names stay, so that a stack trace can be read.
  minifyWhitespace: true,
  lineLimit: 500,
  banner: {
    js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
  },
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
