import type { Steps } from "./dialogue.ts";
import type { Install } from "./install.ts";
import { range } from "./measure.ts";

/** Each run spawns as many children as its level says, and answers once they all have. */
export function branch(install: Install, [width, ...below]: number[]): Steps | undefined {
  if (!width) return undefined;
  const children = range(width).map(() => install.dialogue.compose(branch(install, below)));
  return ({ number, request, answer }) => {
    if (number === 0) return { calls: children.map(({ text }) => ({ name: "spawn", args: { request: text } })) };
    return children.every(({ id }) => request.text.includes(`answer-${id}`)) ? answer : { text: "Under way." };
  };
}
