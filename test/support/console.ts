// The console as a browser meets it: over plain HTTP, and in a real Chromium.
import { existsSync, rmSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { Browser, BrowserContextOptions, Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { signInLink } from "../../src/people/sign-ins.ts";
import { latch, type Stage, startStage } from "./deputy.ts";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];
const FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];

const executablePath = (process.env.PATH ?? "")
  .split(delimiter)
  .flatMap((folder) => NAMES.map((name) => join(folder, name)))
  .find((path) => existsSync(path));

export const linkFor = (stage: Stage, personId: string) =>
  stage.services.store.transact((tx) => signInLink(tx, personId, stage.url));

export const spend = (
  stage: { url: string },
  link: string,
  headers: Record<string, string> = { "x-deputy-console": "1" },
) =>
  fetch(`${stage.url}/api/console/sign-in`, {
    method: "POST",
    headers,
    body: JSON.stringify({ code: link.split("/").at(-1) }),
  });

/** Signs a person in, and returns a `fetch` that carries their cookie as the console does. */
export async function signInAs(stage: Stage, personId: string) {
  const response = await spend(stage, await linkFor(stage, personId));
  const cookie = response.headers.get("set-cookie")?.split(";")[0] ?? "";
  const send = (method: string, path: string, body?: unknown) =>
    fetch(stage.url + path, {
      method,
      headers: { cookie, "x-deputy-console": "1" },
      body: body === undefined ? undefined : JSON.stringify(body),
    });
  return Object.assign(send, { cookie });
}

export async function launchBrowser() {
  if (!executablePath) throw new Error(`None of ${NAMES.join(", ")} is on PATH.`);
  return (await import("playwright-core")).chromium.launch({ executablePath, args: FLAGS });
}

/** One Chromium for a test file. A test fails if its page throws, breaks its CSP or asks another host for anything. */
export function useBrowser() {
  let launched: Promise<Browser> | undefined;
  afterAll(async () => (await launched)?.close());

  return async function open(stage: Stage, personId?: string, options: BrowserContextOptions = {}): Promise<Page> {
    const context = await (await (launched ??= launchBrowser())).newContext({ baseURL: stage.url, ...options });
    context.setDefaultTimeout(20_000);
    const page = await context.newPage();
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.stack ?? error.message));
    page.on("console", (line) => /Content Security Policy|Trusted/.test(line.text()) && faults.push(line.text()));
    page.on("request", (request) => request.url().startsWith(stage.url) || faults.push(request.url()));
    onTestFinished(async () => {
      await context.close();
      expect(faults).toEqual([]);
    });
    if (personId) {
      const [name = "", value = ""] = (await signInAs(stage, personId)).cookie.split("=");
      await context.addCookies([{ name, value, url: stage.url }]);
    }
    return page;
  };
}

/** One Deputy and one Chromium for a test file. Each `open` is another browser, with its own cookies. */
export function useConsole(options: Parameters<typeof startStage>[0] = {}) {
  const cleanUps: (() => Promise<void>)[] = [];
  const openOn = useBrowser();
  let started: Stage;
  beforeAll(async () => {
    started = await startStage({ ...options, onEnd: (cleanUp) => cleanUps.unshift(cleanUp) });
  });
  afterAll(async () => {
    for (const cleanUp of cleanUps) await cleanUp();
    rmSync(started.env.DEPUTY_HOME, { recursive: true, force: true });
  });
  return {
    stage: () => started,
    /** Opens a page such as `people`. */
    open: async (path: string, personId = "boss", browser: BrowserContextOptions = {}) => {
      const page = await openOn(started, personId, browser);
      await page.goto(`/#/${path}`);
      return page;
    },
  };
}

/** Holds the page's requests of this method to a path, such as `/api/company`, until `release` is called. */
export async function delay(page: Page, method: string, path: string) {
  const [arrived, released] = [latch(), latch()];
  await page.route(
    ({ pathname, searchParams }) => pathname === path && !searchParams.has("dryRun"),
    async (route) => {
      if (route.request().method() === method) {
        arrived.open();
        await released.opened;
      }
      await route.fallback();
    },
  );
  return { arrived: arrived.opened, release: released.open };
}

export async function fill(page: Page, values: Record<string, string>) {
  for (const [label, value] of Object.entries(values)) await field(page, label).fill(value);
}

/** Submits the form, and waits until it has nothing left to save. */
export async function submit(page: Page, verb = "Save") {
  await page.locator("button[type=submit]", { hasText: verb }).last().click();
  await page.locator("dialog form, .save-bar").waitFor({ state: "detached" });
}

export const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
export const field = (page: Page, label: string) => page.getByLabel(label, { exact: true });

/** Waits until the page shows this. */
export const shows = (page: Page, text: string | RegExp) =>
  page.getByText(text).filter({ visible: true }).first().waitFor();
