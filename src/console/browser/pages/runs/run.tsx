import { CircleStop, ScrollText } from "lucide-react";
import { Fragment, type ReactNode, useState } from "react";
import type { z } from "zod";
import type { InspectedRun } from "../../../../reports/inspect.ts";
import type { RunRecord } from "../../../../reports/runs.ts";
import { write } from "../../data/api.ts";
import { LIVE_MS, useGet } from "../../data/query.ts";
import { useIsOwner, useNames } from "../../data/team.ts";
import { Button } from "../../ui/button.tsx";
import { compact, counted, duration, exactTime } from "../../ui/format.ts";
import { Markdown } from "../../ui/markdown.tsx";
import { Avatar, Badge, Dot } from "../../ui/marks.tsx";
import { Figures, Page } from "../../ui/page.tsx";
import { Loaded } from "../../ui/states.tsx";
import { describeRun, isLive } from "./describe.ts";
import { PromptSizes } from "./prompt.tsx";

type Inspected = z.output<typeof InspectedRun>;
type RunDetail = Inspected["tree"][number];

/** A script with more calls is folded at first. */
const OPEN_SCRIPT_CALLS = 30;

const PAST = new Map([
  ["allow", "allowed"],
  ["hold", "held"],
  ["refuse", "refused"],
]);

export const tookOf = ({ createdAt, endedAt }: RunRecord): string =>
  duration((endedAt ? Date.parse(endedAt) : Date.now()) - Date.parse(createdAt));

const stop = (id: string): Promise<string> => write("POST", `/runs/${id}/cancel`).then(() => "Stopped.");

export function RunPage({ id }: { id: string }): ReactNode {
  const [ended, setEnded] = useState(false);
  const query = useGet<Inspected>(`/runs/${id}`, ended ? false : LIVE_MS / 2);
  const tree = query.data?.tree ?? [];
  const top = tree.find((run) => run.id === run.treeId);
  if (top && !ended && !tree.some(isLive)) setEnded(true);
  const nameOf = useNames();
  const isOwner = useIsOwner();
  const sum = (count: (run: RunDetail) => number): number => tree.reduce((total, run) => total + count(run), 0);

  return (
    <Page
      title={top ? describeRun(top, nameOf) : "Run"}
      back={{ href: "#/runs", label: "Runs" }}
      lead={
        top && (
          <>
            {exactTime(top.createdAt)} · <a href={`#/runs?session=${top.session}`}>All runs of this session</a>
          </>
        )
      }
      actions={
        top && (
          <>
            {isOwner && (
              <Button icon={ScrollText} href={`#/audit?run_id=${id}`}>
                Audit
              </Button>
            )}
            {isLive(top) && (
              <Button icon={CircleStop} look="danger" action={() => stop(top.id)}>
                Stop
              </Button>
            )}
          </>
        )
      }
    >
      <Loaded query={query}>
        {() =>
          top && (
            <>
              <Figures
                items={[
                  [isLive(top) ? "So far" : "Took", tookOf(top)],
                  ["Model calls", sum(({ usage }) => usage.modelCalls)],
                  ["Tool calls", sum(({ calls }) => calls.length)],
                  ["Tokens", compact(sum(({ usage }) => usage.tokens))],
                ]}
              />
              <Branch run={top} byParent={Map.groupBy(tree, (run) => run.parent_run_id)} nameOf={nameOf} />
            </>
          )
        }
      </Loaded>
    </Page>
  );
}

function Branch({
  run,
  byParent,
  nameOf,
}: {
  run: RunDetail;
  byParent: Map<string | null, RunDetail[]>;
  nameOf: (link: string) => string;
}): ReactNode {
  const { usage, calls, prompt, result } = run;
  const read = usage.tokens - usage.outputTokens;
  return (
    <div className="branch">
      <section className="panel stack" aria-label={`Run of ${run.agent}`}>
        <header className="row wrap">
          <Avatar agent name={run.agent} />
          <div className="grow">
            <h2>
              {run.agent} {run.role && <bdi className="muted">as {run.role}</bdi>}
            </h2>
            <small>
              for <Chain links={run.chain} nameOf={nameOf} /> · {counted(run.steps, "step")} · {tookOf(run)}
            </small>
          </div>
          {run.parent_run_id && isLive(run) && (
            <Button icon={CircleStop} look="quiet" label="Stop this part" action={() => stop(run.id)} />
          )}
          <Badge word={run.status} />
        </header>
        {calls.length > 0 && <Calls calls={calls} />}
        {result && (
          <div className="result">
            <Markdown text={result} />
          </div>
        )}
        {prompt && (
          <PromptSizes
            prompt={prompt}
            spent={`${compact(read)} in (${compact(usage.cacheReadTokens)} cached), ${compact(usage.outputTokens)} out`}
          />
        )}
      </section>
      {byParent.get(run.id)?.map((child) => (
        <Branch key={child.id} run={child} byParent={byParent} nameOf={nameOf} />
      ))}
    </div>
  );
}

export const Chain = ({ links, nameOf }: { links: string[]; nameOf: (link: string) => string }): ReactNode => (
  <>
    {links.map((link, index) => (
      <span key={index}>
        {index > 0 && " → "}
        <bdi>{nameOf(link)}</bdi>
      </span>
    ))}
  </>
);

/** Those that the model made, or with `script` those that one of its scripts made. */
function Calls({ calls, script }: { calls: RunDetail["calls"]; script?: string }): ReactNode {
  const byScript = Map.groupBy(calls, (call) => call.script);
  return (
    <ol className="items calls">
      {byScript.get(script)?.map((call) => {
        const made = byScript.get(call.id) ?? [];
        return (
          <Fragment key={call.id}>
            <Call {...call} />
            {(call.code || made.length > 0) && (
              <li className="script">
                <details open={made.length <= OPEN_SCRIPT_CALLS}>
                  <summary>Script, with {counted(made.length, "call")}</summary>
                  {call.code && <pre dir="ltr">{call.code}</pre>}
                  <Calls calls={made} script={call.id} />
                </details>
              </li>
            )}
          </Fragment>
        );
      })}
    </ol>
  );
}

function Call({ tool, status, verdicts, reason }: RunDetail["calls"][number]): ReactNode {
  const rule = verdicts.findLast(({ verdict }) => verdict !== "allow");
  return (
    <li className="row">
      <Dot status={status} />
      <div className="grow">
        <span className="mono">{tool ?? "an unknown tool"}</span>
        {rule && <small dir="auto">{reason ?? `Rule: ${[rule.rule, rule.ruleName].filter(Boolean).join(" ")}`}</small>}
      </div>
      {status !== "done" && status !== "refused" && <small>{status === "unknown" ? "outcome unknown" : status}</small>}
      {verdicts.map(({ verdict }, index) => (
        <Badge key={index} word={PAST.get(verdict) ?? verdict} />
      ))}
    </li>
  );
}
