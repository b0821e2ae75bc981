// What `examples/demo.mjs` takes from the bundle.
export { startDeputy } from "../app/deputy.ts";
export { follow } from "../channels/terminal/follow.ts";
export { openChat, say, tap } from "../channels/terminal/inbound.ts";
export { createIntake } from "../chat/intake.ts";
export { loadConfig } from "../config/load.ts";
export { createLog } from "../config/log.ts";
export { Screen } from "./chat/screen.ts";
export { paint } from "./print.ts";
