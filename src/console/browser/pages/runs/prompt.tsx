import type { ReactNode } from "react";
import type { z } from "zod";
import type { InspectedRun } from "../../../../reports/inspect.ts";
import type { Spend } from "../../../../reports/usage.ts";
import { compact, counted, whole } from "../../ui/format.ts";

type Sizes = NonNullable<z.output<typeof InspectedRun>["prompt"]>;

/** What a run's latest request was made of, in estimated tokens. */
export function PromptSizes({ prompt, usage }: { prompt: Sizes; usage: Spend }): ReactNode {
  const sections = Object.entries(prompt.sections).sort(([, a], [, b]) => b - a);
  const parts = [
    ...sections.map(([name, tokens]) => ({ name, tokens, look: undefined })),
    { name: counted(prompt.tools, "tool"), tokens: prompt.toolTokens, look: "tools" },
    { name: "history", tokens: prompt.historyTokens, look: "history" },
  ].map(({ look, ...part }, index) => ({
    ...part,
    swatch: { className: look, style: { "--hue": 275 - index * 40, "--share": part.tokens } },
  }));
  return (
    <div className="prompt">
      <small className="row wrap">
        <span className="grow">
          Latest prompt: about {compact(parts.reduce((sum, { tokens }) => sum + tokens, 0))} tokens
        </span>
        <span>
          Whole run: {compact(usage.tokens - usage.outputTokens)} in ({compact(usage.cacheReadTokens)} cached),{" "}
          {compact(usage.outputTokens)} out
        </span>
      </small>
      <div className="shares" aria-hidden="true">
        {parts.map(({ name, swatch }) => (
          <i key={name} {...swatch} />
        ))}
      </div>
      <ul className="legend">
        {parts.map(({ name, tokens, swatch }) => (
          <li key={name}>
            <i {...swatch} />
            {name} <span className="muted">{whole(tokens)}</span>
          </li>
        ))}
        {prompt.dropped.map((name) => (
          <li key={name} className="muted">
            {name} dropped
          </li>
        ))}
      </ul>
    </div>
  );
}
