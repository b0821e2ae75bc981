import type { Tx } from "../db/store.ts";
import { type Button, type Card, concluded, field, heading, notice } from "../outbox/card.ts";
import type { Address } from "../outbox/channel.ts";
import { cardTo, post, redraw } from "../outbox/post.ts";
import { clip } from "../text/text.ts";
import type { Lesson } from "./lessons.ts";
import { undoVersion, type Version } from "./versions.ts";

const BUTTONS_A_ROW = 4;
const SOURCES = { dictated: "dictated by you", learned: "learned from your private messages" };

const versionKey = (id: string): string => `memory:${id}`;
const dayOf = ({ createdAt }: Lesson | Version): string => createdAt.slice(0, 10);

function versionCard({ id, version, added, removed, undoes }: Version): Card {
  return {
    title: `Memory, version ${version}`,
    verbatim: true,
    lines: [
      ...(undoes ? [`Version ${undoes} is undone.`] : []),
      ...added.map(({ text }) => field("Remembered", text)),
      ...removed.map(({ text }) => field("Forgot", text)),
    ],
    buttons: [[{ label: "Undo", action: `undo:${id}` }]],
  };
}

export function showVersion(tx: Tx, to: Address | undefined, version: Version): Promise<void> {
  return post(tx, { ...cardTo(to, versionCard(version)), cardKey: versionKey(version.id) });
}

/** Undoes a version, and takes the button off its card. */
export async function undoShown(tx: Tx, personId: string, id: string): Promise<Version> {
  const { undone, by } = await undoVersion(tx, personId, id);
  await redraw(tx, versionKey(id), concluded(versionCard(undone), `Undone in version ${by.version}.`));
  return by;
}

export function memoryCard({ lessons, versions }: { lessons: Lesson[]; versions: Version[] }): Card {
  if (versions.length === 0)
    return notice("I have learned nothing from you yet. Ask me in private to remember something, or use /remember.");
  const undoButtons = versions
    .filter(({ undone }) => !undone)
    .map(({ id, version }) => ({ label: `Undo v${version}`, action: `undo:${id}` }));
  const forgetButtons = lessons.map(({ id }, index) => ({ label: `Forget ${index + 1}`, action: `forget:${id}` }));
  return {
    title: "What I have learned from you",
    verbatim: true,
    lines: [
      ...(lessons.length === 0 ? ["Nothing just now."] : []),
      ...lessons.map(
        (lesson, index) =>
          `${index + 1}. ${lesson.text} (${SOURCES[lesson.source]}, ${dayOf(lesson)}, v${lesson.version})`,
      ),
      heading("Latest versions"),
      ...versions.map((version) => field(`v${version.version}, ${dayOf(version)}`, summary(version, lessons))),
    ],
    buttons: [...inRows(undoButtons), ...inRows(forgetButtons)],
  };
}

/** What is gone is counted and not quoted: the person asked to have it forgotten. */
function summary({ added, removed, undoes, undone }: Version, lessons: Lesson[]): string {
  const standing = added.filter(({ id }) => lessons.some((lesson) => lesson.id === id));
  const quoted = standing.length > 0 ? ` (${clip(standing.map(({ text }) => text).join("; "), 60)})` : "";
  return [
    undoes && `undid v${undoes}`,
    added.length > 0 && `added ${added.length}${quoted}`,
    removed.length > 0 && `removed ${removed.length}`,
    undone && "since undone",
  ]
    .filter(Boolean)
    .join(", ");
}

const inRows = (buttons: Button[]): Button[][] =>
  Array.from({ length: Math.ceil(buttons.length / BUTTONS_A_ROW) }, (_, row) =>
    buttons.slice(row * BUTTONS_A_ROW, (row + 1) * BUTTONS_A_ROW),
  );
