import type { Db, Tx } from "../db/store.ts";
import type { Card } from "../outbox/card.ts";
import type { Address } from "../outbox/channel.ts";
import { cardTo, type Letter, post, privateChats } from "../outbox/post.ts";
import type { Ending } from "../runs/engine.ts";
import type { Run } from "../runs/run.ts";
import { readSettings } from "../settings/settings.ts";

/** Where findings go. */
export async function opsChats(db: Db): Promise<Address[]> {
  const { chat } = (await readSettings(db)).ops;
  return chat ? [chat] : privateChats(db);
}

export async function reportTriage(tx: Tx, run: Run, ending: Ending): Promise<void> {
  const triage = await tx.db.triage.findUnique({ where: { id: run.id } });
  await postFindings(tx, triage?.facts ?? [], ending);
}

/** The facts are Deputy's own card, so no model and no alert's text can hide them. */
export async function postFindings(tx: Tx, facts: string[], { status, text }: Ending): Promise<void> {
  const findings = status === "done" ? text : "";
  const trouble = status === "done" ? "The triage had nothing to add." : `The triage failed: ${text}`;
  const card: Card = { title: "Ops room", lines: findings ? facts : [...facts, trouble] };
  const { chat } = (await readSettings(tx.db)).ops;
  const owners = await privateChats(tx.db);
  const [owner] = owners;
  const fallback = chat &&
    owner && {
      to: owner,
      card: { ...card, lines: [...card.lines, "The ops room's chat cannot be reached. /ops chooses another."] },
    };
  const letters = (chat ? [chat] : owners).flatMap((to): Letter[] => [
    { ...cardTo(to, card), fallback },
    ...(findings ? [{ to, message: { kind: "answer" as const, markdown: findings } }] : []),
  ]);
  await post(tx, ...letters);
}
