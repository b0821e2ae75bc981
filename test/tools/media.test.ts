import { expect, it } from "vitest";
import { ANN, BOSS, call, startStage } from "../support/deputy.ts";
import { useTool } from "../support/use-tool.ts";

const CHART = { kind: "bar", title: "Sales", labels: ["Q1", "Q2"], series: [{ name: "EU", values: [3, 5] }] };

it("shows a chart as a photo, before the answer that speaks of it", async () => {
  const stage = await startStage();
  await useTool(stage, ANN, "visualize", CHART);
  const [photo, answer] = stage.telegram.in(ANN);
  expect([photo?.file?.kind, photo?.text]).toEqual(["photo", "Sales"]);
  expect(Buffer.from(photo?.file?.data ?? []).toString("latin1", 1, 4)).toBe("PNG");
  expect(answer?.text).toContain("Sent chart.png");
});

it("lets a job show its creator one of their own files", async () => {
  const stage = await startStage();
  await useTool(stage, ANN, "files_write", { path: "rota.csv", content: "mon,ann" });
  await useTool(stage, ANN, "jobs_create", { prompt: "Show the rota", every: "1h" });
  stage.model.script = ({ last }) => (last.role === "tool" ? "Here it is." : call("show_media", { path: "rota.csv" }));
  await stage.advance(3_600_000);
  expect((await stage.telegram.sees(ANN, ({ file }) => file)).file?.name).toBe("rota.csv");
});

it("shows the ops room's chart to the owner", async () => {
  const stage = await startStage({
    script: ({ last }) => (last.role === "tool" ? "See above." : call("visualize", CHART)),
  });
  const alert = { status: "firing", labels: { alertname: "DiskFull", severity: "critical" } };
  await stage.api("POST", "/api/alerts", { alerts: [alert] });
  await stage.advance(60_000);
  expect((await stage.telegram.sees(BOSS, ({ file }) => file)).file?.kind).toBe("photo");
});

it("tells the model what is wrong with a call, and sends nothing", async () => {
  const stage = await startStage();
  expect(await useTool(stage, ANN, "visualize", { ...CHART, labels: ["Q1"] })).toContain("2 values for 1 labels");
  expect(await useTool(stage, ANN, "show_media")).toContain("give either path or url");
  await useTool(stage, ANN, "files_write", { path: "a.txt", content: "" });
  expect(await useTool(stage, ANN, "show_media", { path: "a.txt" })).toContain("is empty");
  expect(stage.telegram.in(ANN).filter(({ file }) => file)).toEqual([]);
});
