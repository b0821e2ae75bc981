import { CircleStop, ScrollText } from "lucide-react";
import type { ReactNode } from "react";
import type { z } from "zod";
import type { InspectedRun } from "../../../../reports/inspect.ts";
import { describeCost } from "../../../../text/money.ts";
import { write } from "../../data/api.ts";
import { LIVE_MS, useGet } from "../../data/query.ts";
import { useIsOwner, useNames } from "../../data/team.ts";
import { Button } from "../../ui/button.tsx";
import { compact, counted, exactTime } from "../../ui/format.ts";
import { Markdown } from "../../ui/markdown.tsx";
import { Avatar, Badge, Dot } from "../../ui/marks.tsx";
import { Name, Named } from "../../ui/names.tsx";
import { Figures, Page } from "../../ui/page.tsx";
import { Loaded } from "../../ui/states.tsx";
import { describeRun, isLive, tookOf } from "./describe.ts";
import { Decided, describeRule, Outcome } from "./outcome.tsx";
import { PromptSizes } from "./prompt.tsx";

type Inspected = z.output<typeof InspectedRun>;
type RunDetail = Inspected["tree"][number];

/** A script with more calls is folded at first. */
const OPEN_SCRIPT_CALLS = 30;

const stop = (id: string): Promise<string> => write("POST", `/runs/${id}/cancel`).then(() => "Stopped.");

export function RunPage({ id }: { id: string }): ReactNode {
  const query = useGet<Inspected>(`/runs/${id}`, LIVE_MS);
  const top = query.data?.tree.find((run) => run.id === run.treeId);
  const [nameOf, isOwner] = [useNames(), useIsOwner()];
  return (
    <Page
      title={top ? describeRun(top, nameOf) : "Run"}
      lead={
        top && (
          <>
            {exactTime(top.createdAt)} · <a href={`#/runs?session=${top.session}`}>All runs of this session</a>
          </>
        )
      }
      actions={
        isOwner && (
          <Button icon={ScrollText} href={`#/audit?run_id=${id}`}>
            Audit
          </Button>
        )
      }
    >
      <Loaded query={query}>
        {({ tree, treeUsage }) =>
          top && (
            <>
              <Figures
                items={[
                  [isLive(top) ? "So far" : "Took", tookOf(top)],
                  ["Model calls", treeUsage.modelCalls],
                  ["Tokens", compact(treeUsage.tokens)],
                  ["Cost", describeCost(treeUsage)],
                ]}
              />
              <Branch run={top} byParent={Map.groupBy(tree, (run) => run.parent_run_id)} />
            </>
          )
        }
      </Loaded>
    </Page>
  );
}

function Branch({ run, byParent }: { run: RunDetail; byParent: Map<string | null, RunDetail[]> }): ReactNode {
  const { usage, calls, prompt, result, stoppedBy } = run;
  const agent = useNames()(`agent:${run.agent}`);
  return (
    <div className="branch">
      <section className="panel stack" aria-label={`Run of ${agent}`}>
        <header className="row wrap">
          <Avatar agent name={agent} />
          <div className="heading">
            <h2>
              <bdi>{agent}</bdi> {run.role && <bdi className="muted">as {run.role}</bdi>}
            </h2>
            <small>
              for <Name of={run.chain} between=" → " /> · {counted(run.steps, "step")} · {tookOf(run)} ·{" "}
              {describeCost(usage)}
            </small>
          </div>
          {isLive(run) && (
            <Button icon={CircleStop} look="danger" action={() => stop(run.id)}>
              {run.parent_run_id ? "Stop this part" : "Stop"}
            </Button>
          )}
          <Badge word={run.status} />
        </header>
        {calls.length > 0 && <Calls byScript={Map.groupBy(calls, ({ script }) => script)} />}
        {stoppedBy && (
          <p>
            Stopped by <Name of={stoppedBy} />.
          </p>
        )}
        {result && !stoppedBy && (
          <div className="result" tabIndex={0}>
            {run.status === "done" ? (
              <Markdown text={result} />
            ) : (
              <p className="prose">
                <Named text={result} />
              </p>
            )}
          </div>
        )}
        {prompt && <PromptSizes prompt={prompt} usage={usage} />}
      </section>
      {byParent.get(run.id)?.map((child) => (
        <Branch key={child.id} run={child} byParent={byParent} />
      ))}
    </div>
  );
}

/** Those that the model made, or with `script` those that one of its scripts made. */
function Calls({
  byScript,
  script,
}: {
  byScript: Map<string | undefined, RunDetail["calls"]>;
  script?: string;
}): ReactNode {
  return (
    <ol className="items calls">
      {byScript.get(script)?.map(({ id, tool, status, verdicts, reason, approval, joins, code }) => {
        const stopper = verdicts.findLast(({ verdict }) => verdict !== "allow");
        const made = byScript.get(id)?.length ?? 0;
        return (
          <li key={id}>
            <div className="row">
              <Dot status={status} />
              <div className="grow">
                <span className="mono">{tool ?? "an unknown tool"}</span>
                {stopper && (
                  <small>
                    {stopper.verdict === "hold" ? "Held" : "Refused"}:{" "}
                    <bdi>
                      <Named text={reason ?? describeRule(stopper)} />
                    </bdi>
                  </small>
                )}
                {joins && <small>Not made again: it shares the outcome of an identical call.</small>}
                <small>{approval && <Decided {...approval} />}</small>
              </div>
              <Outcome of={status} />
            </div>
            {(code || made > 0) && (
              <details open={made <= OPEN_SCRIPT_CALLS}>
                <summary>Script, with {counted(made, "call")}</summary>
                {code && <pre dir="ltr">{code}</pre>}
                <Calls byScript={byScript} script={id} />
              </details>
            )}
          </li>
        );
      })}
    </ol>
  );
}
