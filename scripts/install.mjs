// Installs the dependencies unless they already match the lock file, so that a fresh clone needs no separate step.
import { fileURLToPath } from "node:url";
import { installAll } from "./packages.mjs";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
installAll();
