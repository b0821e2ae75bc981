import { readConfig } from "../open.ts";

export function token({ secret }: { secret?: boolean }): void {
  console.log(readConfig()[secret ? "DEPUTY_SECRET" : "DEPUTY_API_TOKEN"]);
}
