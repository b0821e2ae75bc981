import { expect, it } from "vitest";
import { freePort } from "../../src/db/postgres/port.ts";
import { spend } from "../support/console.ts";
import { startStage } from "../support/deputy.ts";
import { until } from "../support/until.ts";
import { launch, run } from "./command.ts";

it("serves the console, and deputy console signs in the first owner of an empty install", async () => {
  const stage = await startStage({ people: false });
  await stage.stop();
  const env = { ...stage.env, DEPUTY_PORT: String(await freePort()) };
  const url = `http://127.0.0.1:${env.DEPUTY_PORT}`;
  expect(await run(["console"], env)).toMatchObject({ code: 1, stderr: expect.stringContaining("deputy start") });

  launch(["start"], env);
  await until(() => fetch(url).catch(() => false), 40_000);
  const assets = (await (await fetch(url)).text()).match(/assets\/[\w.]+/g) ?? [];
  expect(await Promise.all(assets.map(async (path) => (await fetch(`${url}/${path}`)).status))).toEqual([
    200, 200, 200,
  ]);

  const { stdout } = await run(["console"], env);
  expect(stdout).toMatch(new RegExp(`^${url}/#/sign-in/\\w+\n$`));
  const cookie = (await spend({ url }, stdout.trim())).headers.get("set-cookie")?.split(";")[0] ?? "";
  const person = await fetch(`${url}/api/console/person`, { headers: { cookie } });
  expect(await person.json()).toMatchObject({ role: "owner", agent: "griffin" });
});
