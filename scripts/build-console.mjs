// Bundles the console's browser part into dist/console/public, with the licences of the packages that it holds.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

const source = "src/console/browser";
const outdir = "dist/console/public";

const { metafile } = await build({
  entryPoints: ["main.tsx", "styles/styles.css", "index.html", "icon.svg"].map((file) => join(source, file)),
  outdir,
  entryNames: "[name]",
  assetNames: "[name]-[hash]",
  loader: { ".html": "copy", ".svg": "copy", ".woff2": "file" },
  bundle: true,
  minify: true,
  format: "esm",
  target: ["chrome123", "firefox120", "safari17.5"],
  legalComments: "none",
  metafile: true,
  logLevel: "warning",
});

const packages = Object.keys(metafile.inputs).flatMap(
  (file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? [],
);
const licences = [...new Set(packages)].map((folder) => {
  const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  return `${folder.split("node_modules/").at(-1)}\n\n${readFileSync(join(folder, file), "utf8")}`;
});
writeFileSync(join(outdir, "licences.txt"), licences.join(`\n${"-".repeat(80)}\n`));
