import { ANN, type Stage } from "./deputy.ts";
import type { SeenRequest } from "./model.ts";

export const GROUP = -100;

/** Says something, lets all the work finish, and returns the model requests that it caused. */
export async function say(stage: Stage, userId: number, text: string, options = {}): Promise<SeenRequest[]> {
  const before = stage.model.requests.length;
  stage.telegram.says(userId, text, options);
  await stage.settled();
  return stage.model.requests.slice(before);
}

export const sayInGroup = (stage: Stage, userId: number, text: string) =>
  say(stage, userId, `@${stage.telegram.bot.username} ${text}`, { chat: GROUP });

export const textOf = (requests: SeenRequest[]) => {
  if (requests.length === 0) throw new Error("The model was not asked.");
  return requests.map(({ text }) => text).join("\n");
};

export const logged = (stage: Stage, event: string) => stage.logs.filter((line) => Object.values(line).includes(event));

/** A note that the first owner writes and approves. */
export async function shareNote(stage: Stage, note: { agent: string; title: string; body: string }): Promise<string> {
  const { body } = await stage.api("POST", "/api/knowledge", note);
  await stage.api("POST", `/api/knowledge/${body.id}/review`, { approved: true });
  return body.id;
}

/** Gives Ann's prompt every optional section. */
export async function fillContext(stage: Stage): Promise<void> {
  await stage.api("PUT", "/api/company", { name: "Acme", vision: "COMPANY-MARK" });
  await stage.api("POST", "/api/departments", { id: "sales", name: "Sales", goals: ["DEPARTMENT-MARK"] });
  await stage.api("PATCH", "/api/people/ann", { department: "sales", jobDescription: "JOB-MARK" });
  await shareNote(stage, { agent: "ann-agent", title: "Refunds", body: "NOTE-MARK" });
  await say(stage, ANN, "/remember MEMORY-MARK");
}

export const marksIn = ({ text }: SeenRequest) =>
  ["COMPANY", "DEPARTMENT", "JOB", "MEMORY", "NOTE"].filter((name) => text.includes(`${name}-MARK`));
