import { test } from "vitest";
import type { Steps } from "./harness/dialogue.ts";
import { startInstall } from "./harness/install.ts";
import { newSessions, onTelegram, percentile, range, turns, warmUp } from "./harness/measure.ts";
import { addHistory, addMembers, word } from "./harness/seed.ts";
import { printTable } from "./harness/table.ts";

const PEOPLE = 901;
const HEAVY_COPIES = 100;

test("history", async () => {
  const install = await startInstall();
  await addMembers(install, PEOPLE);
  await warmUp(install);
  // Everyone has 1,000 messages, and member 1 a hundred times as many.
  const members = [...range(PEOPLE).slice(1), ...range(HEAVY_COPIES).map(() => 1)];
  await addHistory(
    install,
    members.map((member) => `person:m${member}`),
  );
  const [{ count }] = await install.sql("SELECT count(*)::int FROM history");
  // Five words a query, from the very common to the rare.
  const queries = await install.sql(`
    SELECT string_agg(${word("rank * (1 + n / 10.0)")}, ' ') AS query
    FROM generate_series(1, 40) n, unnest(ARRAY[3, 20, 100, 500, 2000]) rank GROUP BY n`);

  const searching: Steps = ({ number, id, request, answer }) => {
    if (number === 0) return { calls: [{ name: "history_search", args: queries[id % queries.length] }] };
    if (!request.last.text.startsWith("[[")) throw new Error(`The search found nothing: ${request.last.text}`);
    return answer;
  };
  const listing: Steps = ({ number, answer }) =>
    number === 0 ? { calls: [{ name: "files_list", args: {} }] } : answer;
  async function measure(name: string, member: number, steps?: Steps) {
    const reply: number[] = [];
    for (const _ of queries) {
      await newSessions(install);
      reply.push((await turns(install, 1, { say: onTelegram(install, member), steps })).replyMs);
    }
    return [name, percentile(reply, 0.5), percentile(reply, 0.95)];
  }
  await measure("", 3, searching);
  printTable(
    `A search among ${Number(count).toLocaleString("en-US")} stored messages`,
    ["Turn", "To reply p50, ms", "p95, ms"],
    [
      await measure("No tool call", 4),
      await measure("One call that does next to nothing", 5, listing),
      await measure("A search by someone with 1,000 messages", 6, searching),
      await measure("A search by someone with 100,000", 1, searching),
    ],
  );
});
