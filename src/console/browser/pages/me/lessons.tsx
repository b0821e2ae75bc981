import { Undo2, X } from "lucide-react";
import type { ReactNode } from "react";
import type { Memory } from "../../../../api/records.ts";
import type { Version } from "../../../../memory/versions.ts";
import { write } from "../../data/api.ts";
import { useSettleOn } from "../../data/gesture.ts";
import { readShown, useGet } from "../../data/query.ts";
import { Button } from "../../ui/button.tsx";
import { Time } from "../../ui/marks.tsx";
import { Panel } from "../../ui/page.tsx";
import { Loaded } from "../../ui/states.tsx";

const VERSIONS_SHOWN = 10;

const quoted = (lessons: Version["added"]): string => lessons.map(({ text }) => `“${text}”`).join(", ");

function describe({ added, removed }: Version): string {
  return [added.length > 0 && `Learned ${quoted(added)}`, removed.length > 0 && `Forgot ${quoted(removed)}`]
    .filter(Boolean)
    .join(". ");
}

const undo = ({ id }: Version): Promise<string> => write<Version>("POST", `/memory/versions/${id}/undo`).then(describe);

/** Each use goes one lesson further back, so it never undoes its own undoing. */
export async function undoLastLesson(): Promise<string> {
  const { lessons, versions } = await readShown<Memory>("/memory");
  const inForce = new Set(lessons.map(({ id }) => id));
  const last = versions.find(
    ({ kind, undone, added }) => kind !== "undid" && !undone && added.some(({ id }) => inForce.has(id)),
  );
  return last ? undo(last) : "There is no lesson to undo.";
}

export function Lessons(): ReactNode {
  const query = useGet<Memory>("/memory");
  useSettleOn(query.data?.versions[0]?.id);
  return (
    <Panel
      title="Learned from you"
      lead="Only from what you say in private. Nobody else sees it, not even an owner."
      actions={
        <Button icon={Undo2} disabled={!query.data?.lessons.length} action={undoLastLesson}>
          Undo the last lesson <kbd>U</kbd>
        </Button>
      }
    >
      <Loaded query={query}>
        {({ lessons, versions }) => (
          <>
            {lessons.length === 0 && (
              <p className="muted">
                Nothing yet. In a chat, try <code>/remember Answer in short sentences</code>.
              </p>
            )}
            {lessons.length > 0 && (
              <ul className="items" aria-label="Lessons">
                {lessons.map(({ id, text, createdAt }) => (
                  <li key={id} className="row">
                    <span className="grow">
                      <bdi>{text}</bdi>
                    </span>
                    <small>
                      <Time at={createdAt} />
                    </small>
                    <Button
                      icon={X}
                      label="Forget"
                      look="quiet"
                      action={() => write<Version>("DELETE", `/memory/lessons/${id}`).then(describe)}
                    />
                  </li>
                ))}
              </ul>
            )}
            {versions.length > 0 && (
              <details>
                <summary className="muted">Recent changes</summary>
                {versions.slice(0, VERSIONS_SHOWN).map((version) => (
                  <div key={version.id} className="row">
                    <small className="grow">{describe(version)}</small>
                    <Button look="quiet" disabled={version.undone} action={() => undo(version)}>
                      {version.undone ? "Undone" : "Undo"}
                    </Button>
                  </div>
                ))}
              </details>
            )}
          </>
        )}
      </Loaded>
    </Panel>
  );
}
