// What a fault can rightly leave in a chat is no breach. Each case is one as soon as the reason for it is taken away.
import { expect, it } from "vitest";
import { check, type Guarantee } from "./check/check.ts";
import { emptyHistory, type History } from "./history.ts";
import { FIRST, play, SECOND, type Step } from "./play.ts";

function breachesAfter(steps: Step[]): string[] {
  const history: History = emptyHistory([
    { id: "p0", role: "owner", messenger: "telegram" },
    { id: "p1", role: "owner", messenger: "slack" },
  ]);
  play(history, "p1", ...steps);
  return Object.keys(check(history));
}

const CASES: [what: string, guarantee: Guarantee, steps: Step[], reason: Step][] = [
  ["a reply in flight at a crash", "repeatsOnlyWhenHidden", [FIRST, "crash", FIRST], "crash"],
  [
    "a reply whose record may wait on a dead connection",
    "repeatsOnlyWhenHidden",
    ["silence", FIRST, "others talk", "crash", FIRST],
    "silence",
  ],
  [
    "a reply that has just taken an old draft's place",
    "repeatsOnlyWhenHidden",
    [FIRST, "others talk", "edit", "crash", FIRST],
    "edit",
  ],
  [
    "a whole draft that waited behind another message",
    "repeatsOnlyWhenHidden",
    [FIRST, "others talk", "crash", SECOND, FIRST],
    SECOND,
  ],
  ["a notice in flight at a crash", "noticesOnlyWhenOwed", ["turn fails", "failure", "crash", "failure"], "crash"],
  [
    "a refusal whose send was hidden",
    "noticesOnlyWhenOwed",
    ["call is refused", "refusal", "answer is lost", "refusal"],
    "answer is lost",
  ],
  [
    "a notice that its chat kept waiting",
    "noticesOnlyWhenOwed",
    ["turn fails", "a minute", "others talk", "failure"],
    "turn fails",
  ],
  [
    "a late outcome of a lost call",
    "noticesOnlyWhenOwed",
    ["outcome is lost", "outcome is found", "late outcome"],
    "outcome is lost",
  ],
  [
    "a late outcome of a stopped turn",
    "noticesOnlyWhenOwed",
    ["turn starts", "turn ends", "outcome is found", "late outcome"],
    "turn ends",
  ],
  [
    "a batch's notice beside a copy that was never edited",
    "noticesOnlyWhenOwed",
    ["two calls are held", "waiting", "answer is lost", "waited"],
    "answer is lost",
  ],
  [
    "a batch's notice that waited for its requester",
    "noticesOnlyWhenOwed",
    ["two calls are held", "a minute", "they talk", "they confirm", "waiting"],
    "they confirm",
  ],
  ["an answer to each of two presses", "tapsAnsweredOnce", ["press", "press", "tap answered", "tap answered"], "press"],
  [
    "a status line of a turn under way",
    "statusLinesRemoved",
    ["turn starts", "status line", "a minute", "crash"],
    "crash",
  ],
  ["a status line whose post was hidden", "statusLinesRemoved", ["status line", "answer is lost"], "answer is lost"],
  ["a draft whose answer was yet to come", "draftsRemoved", ["draft", "others talk", "crash", FIRST], "crash"],
  ["a draft whose removal failed", "draftsRemoved", ["draft", FIRST, "others talk", "edit", "crash"], "edit"],
];

it.for(CASES)("excuses %s", ([, guarantee, steps, reason]) => {
  expect(breachesAfter(steps)).not.toContain(guarantee);
  expect(breachesAfter(steps.filter((step) => step !== reason))).toContain(guarantee);
});

it("gives a send longer to be recorded while nobody is being answered", () => {
  expect(breachesAfter([FIRST, "a stall", "crash", FIRST])).not.toContain("repeatsOnlyWhenHidden");
  expect(breachesAfter([FIRST, "others talk", "crash", FIRST])).toContain("repeatsOnlyWhenHidden");
});
