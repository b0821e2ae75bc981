// A real Gitea for one test, on SQLite in a folder of its own.
import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { freePort } from "../../../src/db/postgres/port.ts";
import { tempFolder } from "../../support/database.ts";
import { jsonApi } from "./json-api.ts";
import { pathIn } from "./parts.ts";
import { startProgram } from "./program.ts";

const PASSWORD = "gitea-test-password";

const settings = (folder: string, port: number) => `
WORK_PATH = ${folder}
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[oauth2]
JWT_SIGNING_ALGORITHM = HS256
[webhook]
ALLOWED_HOST_LIST = loopback
[cron.update_checker]
ENABLED = false
`;

/** It begins with the administrator `acme`, who owns the private repository `acme/website`. */
export async function startGitea() {
  const [folder, port] = [tempFolder(), await freePort()];
  const url = `http://127.0.0.1:${port}`;
  const [program, config] = [pathIn("programs", "bin/gitea"), join(folder, "app.ini")];
  const env = { PATH: `${pathIn("programs", "bin")}:${process.env.PATH}`, HOME: folder };
  const gitea = (...args: string[]) => promisify(execFile)(program, ["--config", config, ...args], { env });

  /** Makes an account, and gives its password, a token, and the API as that account. */
  async function addUser(name: string, { admin = false, scopes = ["all"] } = {}) {
    const account = ["--username", name, "--password", PASSWORD, "--email", `${name}@example.com`];
    await gitea("admin", "user", "create", ...account, `--admin=${admin}`, "--must-change-password=false");
    const signedIn = jsonApi(`${url}/api/v1`, `Basic ${btoa(`${name}:${PASSWORD}`)}`);
    const { sha1: token } = await signedIn("POST", `/users/${name}/tokens`, { name: "test", scopes });
    return { password: PASSWORD, token, api: jsonApi(`${url}/api/v1`, `token ${token}`) };
  }

  writeFileSync(config, settings(folder, port));
  await startProgram(program, ["--config", config, "web"], { health: `${url}/api/healthz`, env });
  const acme = await addUser("acme", { admin: true });
  await acme.api("POST", "/user/repos", { name: "website", private: true, auto_init: true });
  return {
    url,
    ...acme,
    addUser,
    /** For `POST /api/connections`: Gitea through its own Swagger document, as `acme`. */
    connection: { id: "gitea", openapi: `${url}/swagger.v1.json`, headers: { Authorization: `token ${acme.token}` } },
  };
}
