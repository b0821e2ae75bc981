import { useLayoutEffect, useState } from "react";
import type { ChatEvent, ChatMessage, History } from "../../../../channels/terminal/wire.ts";
import { apiUrl, request, withQuery } from "../../data/api.ts";
import { PAGE_SIZE } from "../../data/query.ts";
import { CHAT } from "./send.ts";

const RETRY_MS = 2000;

export interface Conversation {
  /** Oldest first. Absent until they have loaded. */
  messages?: ChatMessage[];
  /** The cursor of the messages before these. */
  earlier?: string | null;
  /** Answers that are being written. */
  writing: { runId: string; text: string; status?: string }[];
  busy?: boolean;
  agent?: string;
  error?: Error;
}

function apply(now: Conversation, event: ChatEvent): Conversation {
  const without = (runId?: string): Conversation["writing"] => now.writing.filter((answer) => answer.runId !== runId);
  switch (event.type) {
    case "message": {
      const { message } = event;
      const { messages = [] } = now;
      if (!event.redrawn) return { ...now, messages: [...messages, message], writing: without(message.runId) };
      return {
        ...now,
        messages: messages.map((old) => (old.id === message.id ? { ...old, content: message.content } : old)),
      };
    }
    case "text": {
      const { runId, delta } = event;
      const text = (now.writing.find((answer) => answer.runId === runId)?.text ?? "") + delta;
      return { ...now, writing: [...without(runId), { runId, text }] };
    }
    case "status":
      return { ...now, writing: [...without(event.runId), { runId: event.runId, text: "", status: event.status }] };
    // The words stay until the answer takes their place, or the work is over.
    case "end":
      return { ...now, writing: now.writing.filter(({ runId, text }) => runId !== event.runId || text) };
    case "state":
      return { ...now, busy: event.busy, agent: event.agent, writing: event.busy ? now.writing : [] };
  }
}

const readHistory = (cursor?: string): Promise<History> =>
  request("GET", withQuery(`${CHAT}/messages`, { limit: PAGE_SIZE, cursor }));

/** The person's own chat: its latest messages, and then everything that happens in it. */
export function useConversation(): Conversation & { loadEarlier: () => Promise<void> } {
  const [conversation, set] = useState<Conversation>({ writing: [] });

  useLayoutEffect(() => {
    let events: EventSource | undefined;
    let cursor: string | undefined;
    let timer: number | undefined;
    let wanted = true;

    /** A browser opens only six connections to a host, so a tab that is out of sight gives its own back. */
    function follow(): void {
      events?.close();
      if (document.hidden || cursor === undefined) return;
      events = new EventSource(apiUrl(`${CHAT}/events?after=${cursor}`));
      events.onmessage = ({ data, lastEventId }) => {
        cursor = lastEventId || cursor;
        set((now) => apply(now, JSON.parse(data)));
      };
      // The browser reconnects by itself, unless it was refused.
      events.onerror = () =>
        events?.readyState === EventSource.CLOSED && retry(new Error("The connection was lost. Trying again."));
    }
    function show({ messages, next, head }: History): void {
      if (!wanted) return;
      set({ messages: messages.toReversed(), earlier: next, writing: [] });
      cursor = head;
      follow();
    }
    function retry(error: Error): void {
      if (!wanted) return;
      set((now) => ({ ...now, error }));
      timer = window.setTimeout(start, RETRY_MS);
    }
    const start = (): void => void readHistory().then(show, retry);

    start();
    document.addEventListener("visibilitychange", follow);
    return () => {
      wanted = false;
      clearTimeout(timer);
      events?.close();
      document.removeEventListener("visibilitychange", follow);
    };
  }, []);

  async function loadEarlier(): Promise<void> {
    const { messages, next } = await readHistory(conversation.earlier ?? undefined);
    set((now) => ({ ...now, messages: [...messages.toReversed(), ...(now.messages ?? [])], earlier: next }));
  }
  return { ...conversation, loadEarlier };
}
