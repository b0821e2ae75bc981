import { type DestinationStream, type Logger, pino } from "pino";

/** Log an event name and ids. Message text, prompt text, tool arguments and secrets never go in. */
export type Log = Logger;

export function createLog(level: string, destination?: DestinationStream): Log {
  return pino(
    {
      level,
      base: null,
      messageKey: "event",
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      serializers: { error: withoutMessage },
    },
    destination,
  );
}

/** Libraries quote queries, bodies and tokened URLs in their messages, so only the kind and place of an error are kept. */
function withoutMessage(error: unknown): object {
  if (!(error instanceof Error)) return { name: typeof error };
  const frames = error.stack?.slice(error.stack.indexOf(error.message) + error.message.length).match(/^ +at .*$/gm);
  return {
    name: error.constructor.name,
    ...("code" in error && { code: error.code }),
    ...("status" in error && { status: error.status }),
    stack: frames?.slice(0, 6).map((frame) => frame.trim()),
    ...(error.cause instanceof Error && { cause: withoutMessage(error.cause) }),
  };
}
