import { describe, expect, it } from "vitest";
import { shows, useBrowser } from "../support/console.ts";
import { startStage } from "../support/deputy.ts";

const open = useBrowser();

const alert = (alertname: string, rest: object = {}) => ({
  labels: { alertname, severity: "critical" },
  annotations: { summary: `${alertname} is at 99%` },
  ...rest,
});

describe("Incidents, in Chromium", () => {
  it("puts what fires first, with its text and every finding, however much has resolved since", async () => {
    let triages = 0;
    const stage = await startStage({ script: () => `Finding number ${++triages}.` });
    async function send(alerts: object[]) {
      await stage.api("POST", "/api/alerts", { alerts });
      await stage.advance(20 * 60_000);
      await stage.settled();
    }
    const noise = Array.from({ length: 60 }, (_, n) => `Noise${n}`);
    await send(["Disk", "Heap", "Queue", "Load"].map((name) => alert(name)));
    await send(noise.map((name) => alert(name)));
    await send([...noise.map((name) => alert(name, { status: "resolved" })), alert("Disk", { fingerprint: "db-2" })]);

    const page = await open(stage, "boss");
    await page.goto("/#/incidents");
    await page.getByText("Noise").first().waitFor();
    const text = await page.getByRole("main").innerText();
    for (const name of ["Disk", "Heap", "Queue", "Load"])
      expect(text.slice(0, text.indexOf("Noise"))).toContain(`${name} is at 99%`);
    for (const [name, numbers] of Object.entries({ Disk: ["3", "1"], Heap: ["1"] })) {
      await page.getByRole("link", { name }).click();
      await shows(page, "Finding number");
      expect((await page.getByRole("main").innerText()).match(/(?<=Finding number )\d/g)).toEqual(numbers);
      await page.goBack();
    }
  });
});
