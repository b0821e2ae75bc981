import { fileURLToPath } from "node:url";

/** The checkout or the installed package. */
export const PACKAGE_ROOT = fileURLToPath(new URL("../../", import.meta.url));
