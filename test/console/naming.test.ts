import { expect, it } from "vitest";
import { withNames } from "../../src/console/browser/ui/naming.ts";

const names = {
  "person:ann-3f9c2a": "Ann",
  "agent:ann-3f9c2a-agent": "Ann's agent",
  "person:lee-000001": "Lee (lee-000001)",
  "person:will": "Will",
  "agent:will-agent": "Will's agent",
  "agent:build-agent": "Builder",
  "agent:q1-202601": "First quarter",
  "job:0123456789abcdef0123": "Count the beans",
};

it.each([
  ["Ann (member ann-3f9c2a)", "Ann (member)"],
  ["Grant it to Ann (ann-3f9c2a) on the agent ann-3f9c2a-agent.", "Grant it to Ann on Ann's agent."],
  ['The row "team:ann-3f9c2a" lacks it.', 'The row "Ann" lacks it.'],
  ["a policy applies (ann-3f9c2a-own-0123456789ab)", "a policy applies (Ann's restriction)"],
  ["job:0123456789abcdef0123 failed", "Count the beans failed"],
  ["It runs on will-agent.", "It runs on Will's agent."],
  ["Lee (member lee-000001)"],
  ["Never restart build-agent or q1-202601."],
  ["The host will-agent.example.com did not answer."],
  ["The policy will-agent denies it."],
  ["job:will-agent failed"],
  ["Forgot “Be brief.\nNever use will-agent”"],
  ["ann-3f9c2a (member cy-abcdef)"],
  ["“Wipe ann-3f9c2a-agent” (ann-3f9c2a).”"],
  ["It will not run for cy-abcdef, who has left."],
  ["Send /agent ann-3f9c2a-agent, or open https://deputy.test/ann-3f9c2a."],
])("names the generated ids in %s", (text, named = text) => {
  expect(withNames(names, text).replace(/[\u2068\u2069]/g, "")).toBe(named);
});
