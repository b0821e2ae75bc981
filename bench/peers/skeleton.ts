// Not an agent, but the least that a bot built like Deputy can cost. It needs no install.
//
//   export SKELETON=bench/peers/skeleton-bot.mjs
import type { Peer } from "./peer.ts";

export const skeleton: Peer = {
  name: "Skeleton",
  variable: "SKELETON",
  configure: ({ program, telegram, model }) => ({
    command: [process.execPath, program],
    env: { ...telegram.env, ...model.env },
    files: {},
  }),
};
