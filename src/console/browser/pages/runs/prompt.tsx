import type { VNode } from "preact";
import type { z } from "zod";
import type { InspectedRun } from "../../../../runs/inspect.ts";
import { compact, whole } from "../../ui/format.ts";

type Sizes = NonNullable<z.output<typeof InspectedRun>["prompt"]>;

/** What a run's latest request was made of, in estimated tokens. */
export function PromptSizes({ prompt, spent }: { prompt: Sizes; spent: string }): VNode {
  const sizes: [string, number][] = [
    ...Object.entries(prompt.sections).sort(([, a], [, b]) => b - a),
    [`${prompt.tools} tools`, prompt.toolTokens],
    ["history", prompt.historyTokens],
  ];
  const parts = sizes.map(([name, tokens], index) => ({
    name,
    tokens,
    style: { "--hue": 270 + index * 67, "--share": tokens },
  }));
  return (
    <div class="prompt">
      <small class="row wrap">
        <span class="grow">
          Latest prompt: about {compact(parts.reduce((sum, { tokens }) => sum + tokens, 0))} tokens
        </span>
        <span>Whole run: {spent}</span>
      </small>
      <div class="shares" aria-hidden="true">
        {parts.map(({ name, style }) => (
          <i key={name} style={style} />
        ))}
      </div>
      <ul class="legend">
        {parts.map(({ name, tokens, style }) => (
          <li key={name}>
            <i style={style} />
            {name} <span class="muted">{whole(tokens)}</span>
          </li>
        ))}
        {prompt.dropped.map((name) => (
          <li key={name} class="muted">
            {name} dropped
          </li>
        ))}
      </ul>
    </div>
  );
}
