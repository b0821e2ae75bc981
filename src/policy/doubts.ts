// Why a call that the rules allow may still not be what its requester wants. Each doubt takes their confirmation.
import type { Link } from "../authority/chain.ts";
import { connectionOf } from "../authority/matching.ts";
import type { ToolOutline } from "../authority/tools.ts";
import { addressesIn, readTarget } from "../input/address.ts";
import { type Json, objectOf } from "../text/json.ts";
import { someOf } from "../text/text.ts";
import { hostMark, linkMark, loginReadsMark, OUTSIDE, originMark, readsMark, urlMark } from "./marks.ts";

export type Doubt =
  /** The session holds the words of people who could not make this call themselves. */
  | { kind: "words"; whose: Link[] }
  /** The model chose where to send a request, after reading outside text. `linked`: a page gave exactly that address. */
  | { kind: "address"; urls: URL[]; linked: boolean }
  /** It uses the person's own login, and others will see the answer. */
  | { kind: "login" };

/** What has reached a run's session, and what that needs to be judged. */
export interface Influence {
  marks: ReadonlySet<string>;
  treeId: string;
  /** Others than the root caller will see the answer. */
  shared: boolean;
  trustedHosts: string[];
  /** Of the people whose words it holds, those who could not make this call with no tap. */
  unable: Link[];
}

/** The other people whose words bear on a call of this tool. */
export function voicesOn({ connected, schedules, effect }: ToolOutline, marks: ReadonlySet<string>): Link[] {
  if (!connected && !schedules) return [];
  const counted = effect === "read" ? /^voice:(.*)/ : /^(?:voice|pointed):(.*)/;
  return [...new Set([...marks].flatMap((mark) => counted.exec(mark)?.[1] ?? []))];
}

/** The address that a call reaches, if its tool reaches one. */
export function targetOf({ reaches }: ToolOutline, args: unknown): URL | undefined {
  const address = reaches && objectOf(args)[reaches.argument];
  return typeof address === "string" ? readTarget(address) : undefined;
}

const headersOf = (args: unknown): Json => objectOf(objectOf(args).headers);

/** What a call asks its target for, if a `host` header makes that another site. */
export function siteOf(tool: ToolOutline, args: unknown): URL | undefined {
  const target = targetOf(tool, args);
  const { host } = headersOf(args);
  return target && typeof host === "string"
    ? readTarget(`${target.protocol}//${host}${target.pathname}${target.search}`)
    : undefined;
}

/**
 * The origin that a pre-approval for a web tool is bound to. Allowing a call that names no address allows no origin, and
 * allowing one origin does not allow another site that is asked for through it.
 */
export function originOf(tool: ToolOutline, args: unknown): string | undefined {
  if (!tool.reaches) return undefined;
  const [target, site] = [targetOf(tool, args), siteOf(tool, args)];
  return target ? `${target.origin}${site ? ` as ${site.host}` : ""}` : "no address";
}

const hasHeaders = (args: unknown): boolean => Object.keys(headersOf(args)).length > 0;

export function doubtsAbout(tool: ToolOutline, args: unknown, influence: Influence, attended: boolean): Doubt[] {
  const { marks, treeId, shared, unable } = influence;
  const isSettled = (mark: string): boolean => tool.effect === "read" && marks.has(mark);
  const whose = isSettled(readsMark(treeId)) ? [] : unable;
  const urls = marks.has(OUTSIDE) ? unvouched(tool, args, influence) : [];
  const doubts: (Doubt | false)[] = [
    whose.length > 0 && { kind: "words", whose },
    urls.length > 0 && {
      kind: "address",
      urls,
      linked: !hasHeaders(args) && urls.every((url) => marks.has(linkMark(url))),
    },
    // A job's creator confirms that when they save it.
    tool.personal === true &&
      shared &&
      attended &&
      !isSettled(loginReadsMark(treeId, connectionOf(tool))) && { kind: "login" },
  ];
  return doubts.filter((doubt) => doubt !== false);
}

/** The addresses that a call reaches, or that the job that it writes will, and that nobody has vouched for. */
function unvouched(tool: ToolOutline, args: unknown, { marks, trustedHosts }: Influence): URL[] {
  const isVouched = (url: URL): boolean =>
    // A header carries data as well as an address does, so with one it is no longer the request that was vouched for.
    (marks.has(urlMark(url)) && !hasHeaders(args)) ||
    marks.has(originMark(url)) ||
    (tool.reaches?.namedHostWillDo === true && marks.has(hostMark(url))) ||
    trustedHosts.some((pattern) => isHost(pattern, url.hostname));
  const target = targetOf(tool, args);
  if (target) return [target, siteOf(tool, args) ?? []].flat().filter((url) => !isVouched(url));
  const { prompt } = objectOf(args);
  const mentions = tool.schedules && typeof prompt === "string" ? addressesIn(prompt) : [];
  return mentions.flatMap(({ inFull, readings }) => (inFull && !readings.some(isVouched) ? readings.slice(0, 1) : []));
}

function isHost(pattern: string, hostname: string): boolean {
  const name = readTarget(pattern.replace(/^\*\./, ""))?.hostname;
  return pattern.startsWith("*.") ? hostname.endsWith(`.${name}`) : hostname === name;
}

/** What confirming a call also covers from then on. */
export function marksOfConfirming(tool: ToolOutline, doubts: Doubt[], treeId: string): string[] {
  return doubts.flatMap((doubt) => {
    if (doubt.kind === "address") return doubt.urls.map(originMark);
    if (tool.effect !== "read") return [];
    return doubt.kind === "login" ? [readsMark(treeId), loginReadsMark(treeId, connectionOf(tool))] : readsMark(treeId);
  });
}

export function describeDoubt(doubt: Doubt, tool: string): string {
  switch (doubt.kind) {
    case "words":
      return `This conversation holds what others said, and they could not call ${tool} themselves.`;
    case "address":
      return `The agent chose ${someOf([...new Set(doubt.urls.map(({ origin }) => origin))])} after reading outside text, and an address can carry data out.`;
    case "login":
      return `${tool} uses the requester's own account, and others will see the answer.`;
  }
}
