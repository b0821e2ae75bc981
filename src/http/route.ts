import * as z from "zod";
import { personLink } from "../authority/chain.ts";
import type { Intake } from "../chat/messenger.ts";
import type { Services } from "../chat/services.ts";
import type { Page, PageQuery } from "../db/page.ts";
import { Problem, parseInput } from "../input/problem.ts";
import { storable } from "../input/storable.ts";
import type { ProgressSoFar } from "../outbox/so-far.ts";
import { inTurnIfLarge, LARGE_FILE_BYTES } from "../queue/turns.ts";
import type { Wakeups } from "../queue/wakeups.ts";
import { objectOf, printJson } from "../text/json.ts";
import { type Access, type Actor, owners } from "./access.ts";
import { type BodyOptions, formIn, jsonIn, receiveBody } from "./body.ts";
import { DryRun, etagOf, type RecordKind, type Transact, withEdits } from "./edits.ts";

export interface HttpServices extends Services {
  wakeups: Wakeups;
  progressSoFar: ProgressSoFar;
}

/** What a handler is given. `params`, `query` and `body` have passed their schemas. */
export interface Call<A = Actor, Params = unknown, Query = unknown, Body = unknown> {
  services: HttpServices;
  intake: Intake;
  actor: A;
  params: Params;
  query: Query;
  body: Body;
  /** The body or the form, as it was sent. */
  bytes: Buffer;
  /** Its body is unread if the route has neither. */
  request: Request;
  /** A route that has a `record`, or `rehearses`, makes its write in one call of this. */
  transact: Transact;
  dryRun: boolean;
}

/** The named values of a path or a query. */
export type Fields<T> = z.ZodType<T> & z.ZodObject;

interface Description<Params, Query, Body, Result> {
  /** `ALL` is for a protocol that judges methods itself. */
  method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE" | "ALL";
  /** Such as `/api/agents/:id`. */
  path: string;
  /** A route without one is left out of the OpenAPI document. */
  summary?: string;
  params?: Fields<Params>;
  query?: Fields<Query>;
  body?: z.ZodType<Body>;
  /** In place of `body`, for one that is multipart. Each field is a list of the parts with that name. */
  form?: z.ZodType<Body>;
  response?: z.ZodType<Result>;
  /** The status of success. By default 200, or 204 if the handler returns nothing. */
  status?: 201 | 202;
  /** The type of a `Response` that is not JSON. */
  produces?: string;
  /** What it reads or writes. Its answer then has an ETag, and a write takes conditions and can be rehearsed. */
  record?: RecordKind;
  /** It takes `?dryRun=true`, though it has no `record`. */
  rehearses?: boolean;
}

type Answer<Result> = Saved<NoInfer<Result>> | Response;

interface Definition<A, Params, Query, Body, Result> extends Description<Params, Query, Body, Result>, BodyOptions {
  /** `owners` by default. */
  access?: Access<A>;
  handle(call: Call<A, Params, Query, Body>): Answer<Result> | Promise<Answer<Result>>;
}

interface Visit extends Pick<Call, "services" | "intake" | "request"> {
  params: Record<string, string>;
  query: Record<string, string>;
  signedIn: () => Promise<Actor | undefined>;
}

export interface Route extends Description<unknown, unknown, unknown, unknown> {
  access: Access<unknown>;
  /** Returns nothing if the request is not authenticated, and throws a `Problem` if it is wrong. */
  serve(visit: Visit): Promise<Response | undefined>;
}

class Replaced<T> {
  readonly record: T;

  constructor(record: T) {
    this.record = record;
  }
}

export type Saved<T> = T | Replaced<T>;

/** For a route whose `status` is 201: answers 200 if the record took the place of one with its id. */
export const saved = <T>(record: T, created: boolean): Saved<T> => (created ? record : new Replaced(record));

export const ById = z.object({ id: z.string().max(200) });

export const MergePatch = z.record(z.string(), z.unknown());

/** The one definition from which a route is guarded, validated, served and documented. */
export function route<A = Actor, Params = unknown, Query = unknown, Body = unknown, Result = void>(
  definition: Definition<A, Params, Query, Body, Result>,
): Route;
export function route(definition: Definition<unknown, unknown, unknown, unknown, unknown>): Route {
  const { access = owners, method, path, params, query, body, form, status, record } = definition;
  const schema = form ?? body;
  const rehearses = definition.rehearses ?? (record !== undefined && method !== "GET");

  async function respond(call: Omit<Call<unknown>, "transact">): Promise<Response> {
    const result = await withEdits(call, record, (transact) => definition.handle({ ...call, transact }));
    if (result instanceof Response) return result;
    if (result === undefined) return new Response(null, { status: status ?? 204 });
    const answer: unknown = result instanceof Replaced ? result.record : result;
    return new Response(printJson(answer), {
      status: result instanceof Replaced ? 200 : status,
      headers: { "content-type": "application/json", ...(record && { etag: etagOf(record, answer) }) },
    });
  }

  return {
    ...definition,
    access,
    rehearses,
    async serve(visit) {
      const actor = await access(visit);
      if (actor === undefined) return undefined;
      const { dryRun = false } = parseInput(DryRun, visit.query);
      if (dryRun && !rehearses) throw new Problem("invalid", "dryRun: this route cannot be rehearsed");
      const { dryRun: _, ...filters } = visit.query;
      const call = {
        ...visit,
        actor,
        dryRun,
        params: params && parseInput(params, storable(visit.params)),
        query: query && parseInput(query, storable(filters)),
      };
      if (!schema) return respond({ ...call, body, bytes: Buffer.alloc(0) });

      const { id } = objectOf(actor);
      const heavy = { run: { root: typeof id === "string" ? personLink(id) : path }, signal: visit.request.signal };
      const withBody = await receiveBody(visit.request, definition.maxBodyBytes);
      return withBody(inTurnIfLarge(heavy), async (bytes) => {
        // Access may have been taken away while it waited.
        if (bytes.length >= LARGE_FILE_BYTES && (await access(visit)) === undefined) return undefined;
        const given = form ? await formIn(bytes, visit.request.headers) : jsonIn(bytes, definition);
        return respond({ ...call, body: parseInput(schema, given), bytes });
      });
    },
  };
}

interface ListDefinition<A, Params, Query, Item> {
  path: string;
  summary: string;
  access?: Access<A>;
  params?: Fields<Params>;
  /** `PageQuery`, extended with any filters. */
  query: Fields<Query>;
  plural: string;
  item: z.ZodType<Item>;
  list(call: Call<A, Params, Query>): Promise<Page<NoInfer<Item> | Promise<NoInfer<Item>>>>;
}

/** A `GET` that answers `{"<plural>": [...], "next"}`. */
export function listRoute<Query extends PageQuery, Item, A = Actor, Params = unknown>(
  definition: ListDefinition<A, Params, Query, Item>,
): Route {
  const { plural, item } = definition;
  return route<A, Params, Query, unknown, unknown>({
    ...definition,
    method: "GET",
    response: z.object({ [plural]: z.array(item), next: z.string().nullable() }),
    async handle(call) {
      const { items, next } = await definition.list(call);
      return { [plural]: await Promise.all(items.map(async (each) => each)), next };
    },
  });
}
