/** Hints that save waiting for the next sweep. Any of them may be lost or doubled. */
export type Signal =
  /** A chat has something in the outbox. */
  | { topic: "outbox"; channel: string; chat: string }
  /** There is a task on a login. */
  | { topic: "logins" }
  /** A job has become due before its sweep. */
  | { topic: "jobs" }
  /** These runs were cancelled. */
  | { topic: "cancelled"; runIds: string[] }
  /** A run that works for this peer has parked or ended. */
  | { topic: "rested"; root: string }
  /** A run's answer grew by `delta`, its status changed (which empties the text), or it has nothing more to show. */
  | {
      topic: "progress";
      runId: string;
      to: { channel: string; chat: string; thread?: string; person?: string };
      userId: string;
      /** In a group, the message that is being answered. */
      replyTo?: string;
      step: { kind: "text"; delta: string } | { kind: "status"; status?: string } | { kind: "end" };
    };

/** What a commit can set off: a signal, or a wake-up on the queue. */
export type Announcement = Signal | { topic: "wake"; sessionId: string; delayMs?: number };

export interface Signals {
  /** To this process's listeners at once, and in order to other processes. Never throws. */
  publish(signal: Signal): void;
  /** Without its connection a process hears no other, and cannot lead. */
  isConnected(): boolean;
  /** Returns a function that stops listening. */
  on<T extends Signal["topic"]>(topic: T, listener: (signal: Extract<Signal, { topic: T }>) => void): () => void;
}
