/** What the stand-in's three APIs have in common. */

export interface SeenMessage {
  role: "user" | "assistant" | "tool";
  text: string;
  calls?: { id: string; name: string; args: Record<string, unknown> }[];
  /** The media type of each image. */
  images?: string[];
  callId?: string;
  isError?: boolean;
}

export interface Conversation {
  model: string;
  system: string;
  tools: string[];
  messages: SeenMessage[];
}

export interface Answer {
  id: number;
  model: string;
  thinking: string | undefined;
  chunks: string[];
  calls: { id: string; name: string; json: string }[];
  stop: "complete" | "cut-off" | "refused";
  usage: { input: number; output: number; cacheRead: number; cacheWrite: number };
}

export interface Wire {
  /** Throws for whatever the real API refuses. */
  read(body: unknown): Conversation;
  /** Server-sent events: those that carry the content, and those that end the reply. */
  write(answer: Answer, body: unknown): { content: string[]; ending: string[] };
  error(status: number, message: string, code?: string): object;
  overflow(tokens: number, limit: number): { message: string; code?: string };
}

export function insist(condition: unknown, message: string): asserts condition {
  if (!condition) throw new Error(message);
}

export function checkToolSchema(schema: Record<string, unknown>): void {
  insist(schema.type === "object", "a tool's schema must have type object");
  insist(!(schema.oneOf ?? schema.anyOf ?? schema.allOf), "oneOf, allOf and anyOf are not supported at the top level");
}

/** Every call is answered once, straight after its reply, and the user has the last word. */
export function checkConversation({ messages, tools }: Conversation): void {
  insist(new Set(tools).size === tools.length, "tool names must be unique");
  insist(messages[0]?.role === "user", "the first message must be the user's");
  insist(messages.at(-1)?.role !== "assistant", "the conversation must not end with the assistant");
  const seen = new Set<string>();
  const open = new Set<string | undefined>();
  for (const { role, calls = [], callId } of messages) {
    if (role === "tool") insist(open.delete(callId), `the result for ${callId} has no call just before it`);
    else insist(open.size === 0, `calls were found without results straight after: ${[...open].join()}`);
    for (const { id } of calls) {
      insist(!seen.has(id), `call ids must be unique: ${id}`);
      seen.add(id);
      open.add(id);
    }
  }
  insist(open.size === 0, `calls were found without results straight after: ${[...open].join()}`);
}

export function namedEvent(type: string, data: object = {}): string {
  return `event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`;
}

/** Arguments always arrive in pieces. */
export function halves(text: string): string[] {
  return [text.slice(0, text.length >> 1), text.slice(text.length >> 1)];
}
