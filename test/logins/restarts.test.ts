import { expect, it } from "vitest";
import { ANN, latch } from "../support/deputy.ts";
import { spawnDeputy } from "../support/process.ts";
import { until } from "../support/until.ts";
import { openTracker } from "./tracker.ts";

/** Has the provider keep its answers back until `answer` is opened. */
function holdAnswers({ state }: { state: { before(): Promise<void> } }) {
  const [asked, answer] = [latch(), latch()];
  state.before = () => (asked.open(), answer.opened);
  return { asked, answer };
}

it("finishes a sign-in that is under way before it stops", async () => {
  const { stage, telegram, provider, linkFor } = await openTracker();
  const address = provider.authorize(await linkFor(ANN), "ann.t");
  const { asked, answer } = holdAnswers(provider);
  telegram.says(ANN, `/connect ${address}`);
  await asked.opened;
  const { url } = stage;
  const restarted = stage.restart();
  await until(() =>
    fetch(`${url}/healthz`).then(
      () => false,
      () => true,
    ),
  );
  answer.open();
  await restarted;
  await telegram.sees(ANN, "Connected to tracker as ann.t");
});

it("sends the link within seconds if the worker that was making it is killed", async () => {
  const { stage, telegram, provider } = await openTracker();
  await stage.restart("gateway");
  const worker = spawnDeputy(stage.env, "--role", "worker");
  const { asked, answer } = holdAnswers(provider);
  telegram.says(ANN, "/connect tracker");
  await asked.opened;
  await worker.end();
  answer.open();
  await stage.advance(10_000);
  expect((await telegram.sees(ANN, "Sign in to tracker")).text).toContain("/authorization");
});
