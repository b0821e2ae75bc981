import { LRUCache } from "lru-cache";
import { estimateTokens } from "../models/tokens.ts";
import { type PromptFacts, SECTIONS } from "./sections.ts";

/** The sections that can go, in the order that they do. */
export const OPTIONAL_SECTIONS = ["knowledge", "memory", "department", "job", "company"] as const;
export type OptionalSection = (typeof OPTIONAL_SECTIONS)[number];

export interface Prompt {
  system: string;
  /** Notes differ from turn to turn, so they travel with the turn and leave the cached prefix alone. */
  knowledge: string;
  /** Estimated tokens of each section that is in. */
  sections: Record<string, number>;
  tokens: number;
  /** What the budget left out. */
  dropped: OptionalSection[];
  /** What fitted the budget, but the intent had no use for. */
  skipped: OptionalSection[];
}

/** By text. Most sections are the same from one request to the next, and for many people. */
const estimates = new LRUCache<string, number>({
  maxSize: 500_000,
  sizeCalculation: (_, text) => text.length,
  memoMethod: (text) => estimateTokens(text),
});

export function assemblePrompt(
  facts: PromptFacts,
  budgetTokens: number,
  skip: readonly OptionalSection[] = [],
): Prompt {
  const kept = new Map<string, { text: string; tokens: number }>();
  for (const [name, write] of Object.entries(SECTIONS)) {
    const text = write(facts);
    if (text) kept.set(name, { text, tokens: estimates.memo(text) });
  }

  const total = (): number => [...kept.values()].reduce((sum, { tokens }) => sum + tokens, 0);
  const dropped = OPTIONAL_SECTIONS.filter((name) => total() > budgetTokens && kept.delete(name));
  // After the budget, so that the room it frees cannot let another section in.
  const skipped = skip.filter((name) => kept.delete(name));
  return {
    system: [...kept].flatMap(([name, { text }]) => (name === "knowledge" ? [] : text)).join("\n\n"),
    knowledge: kept.get("knowledge")?.text ?? "",
    sections: Object.fromEntries([...kept].map(([name, { tokens }]) => [name, tokens])),
    tokens: total(),
    dropped,
    skipped,
  };
}
