import { OPTIONAL_SECTIONS, type OptionalSection } from "./assemble.ts";

const MIN_CONFIDENCE = 0.6;
const MIN_KNOWLEDGE_NEED = 0.15;

interface Choice {
  choice: string;
  confidence: number;
}

/** What the classifier made of a message. It is a hint for saving tokens, and never decides what a run may do. */
export interface Intent {
  task: Choice;
  sensitivity: Choice;
  /** A department's id, where there are departments. */
  domain?: Choice;
  knowledgeNeed: number;
}

/** A run's tags are all that is kept of its intent. */
export function tagsOf({ task, sensitivity, domain, knowledgeNeed }: Intent): string[] {
  const choices = Object.entries({ task, sensitivity, domain }).flatMap(([name, answer]) =>
    answer ? `${name}:${answer.confidence < MIN_CONFIDENCE ? "unknown" : answer.choice}` : [],
  );
  return [...choices, `knowledge:${knowledgeNeed < MIN_KNOWLEDGE_NEED ? "unneeded" : "maybe"}`];
}

export function sectionsToSkip(tags: string[]): readonly OptionalSection[] {
  if (tags.includes("task:chitchat")) return OPTIONAL_SECTIONS;
  return tags.includes("knowledge:unneeded") ? ["knowledge"] : [];
}
