import type { WebClient } from "@slack/web-api";
import { LRUCache } from "lru-cache";
import * as z from "zod";
import type { Sender } from "../../chat/messenger.ts";
import type { Address } from "../../outbox/channel.ts";
import { refusal, toSendError } from "./api.ts";

/** How long someone who has been made a guest can still pass for a full member. */
const PROFILE_TTL_MS = 60_000;
const REMEMBERED = 10_000;

const Bot = z.object({ team_id: z.string(), user_id: z.string(), user: z.string().default("Deputy") });
export type Bot = z.output<typeof Bot>;

const Profile = z.object({
  team_id: z.string().optional(),
  name: z.string().optional(),
  real_name: z.string().optional(),
  tz: z.string().nullish(),
  profile: z.object({ display_name: z.string().optional() }).optional(),
  enterprise_user: z.object({ teams: z.array(z.string()).optional() }).optional(),
  deleted: z.boolean().optional(),
  is_bot: z.boolean().optional(),
  is_stranger: z.boolean().optional(),
  is_restricted: z.boolean().optional(),
  is_ultra_restricted: z.boolean().optional(),
});
type Profile = z.output<typeof Profile>;

/** The two halves of `<team>:<user>`. A channel's id has neither. */
export function splitIdentity(id: string): { team: string; user: string } | undefined {
  const [team, user] = id.split(":");
  return team && user ? { team, user } : undefined;
}

/** Who is who, and which conversation is whose. Everything here can be asked of Slack again. */
export class Workspace {
  readonly #client: WebClient;
  readonly #directChannels = new LRUCache<string, string>({ max: REMEMBERED });
  readonly #profiles = new LRUCache<string, Profile>({
    max: REMEMBERED,
    ttl: PROFILE_TTL_MS,
    fetchMethod: (user) => this.#fetchProfile(user),
  });
  #bot: Promise<Bot> | undefined;

  constructor(client: WebClient) {
    this.#client = client;
  }

  bot(): Promise<Bot> {
    this.#bot ??= this.#client.auth
      .test()
      .then((answer) => Bot.parse(answer))
      .catch((error: unknown) => {
        this.#bot = undefined;
        throw error;
      });
    return this.#bot;
  }

  /** Throws if Slack cannot say who this is, so that nobody is taken for a member on a guess. */
  async sender(user: string, claimedTeam?: string): Promise<Sender> {
    const [{ team_id: ours }, profile] = await Promise.all([this.bot(), this.#profiles.forceFetch(user)]);
    const belongs = profile.enterprise_user?.teams?.includes(ours);
    const foreign = belongs ? undefined : [profile.team_id, claimedTeam].find((team) => team && team !== ours);
    const { deleted, is_bot, is_stranger, is_restricted, is_ultra_restricted } = profile;
    const outsider = foreign || deleted || is_bot || is_stranger || is_restricted || is_ultra_restricted;
    return {
      userId: `${foreign ?? ours}:${user}`,
      name: profile.profile?.display_name || profile.real_name || profile.name || user,
      ...(outsider && { outsider: true }),
      ...(profile.tz && { timezone: profile.tz }),
    };
  }

  /** Only for a conversation known to be between this person and the bot. */
  rememberDirect(userId: string, channel: string): void {
    this.#directChannels.set(userId, channel);
  }

  /** Slack's id for the conversation at an address. */
  async channel({ chat }: Address): Promise<string> {
    const user = splitIdentity(chat)?.user;
    if (!user) return chat;
    const known = this.#directChannels.get(chat);
    if (known) return known;
    const opened = await this.#client.conversations.open({ users: user }).catch((error: unknown) => {
      if (toSendError(error).failure.kind !== "rejected") throw error;
    });
    // Without the scope to open a conversation, a post to the user's own id still arrives.
    if (!opened?.channel?.id) return user;
    this.rememberDirect(chat, opened.channel.id);
    return opened.channel.id;
  }

  /** False only when Slack says that the bot is not in the channel, or that it is archived. */
  async isMemberOf(channel: string): Promise<boolean> {
    try {
      const { channel: found } = await this.#client.conversations.info({ channel });
      return found?.is_member !== false && !found?.is_archived;
    } catch (error) {
      return refusal(error) !== "channel_not_found";
    }
  }

  async #fetchProfile(user: string): Promise<Profile> {
    try {
      return Profile.parse((await this.#client.users.info({ user })).user);
    } catch (error) {
      if (refusal(error) === "user_not_found" || refusal(error) === "user_not_visible") return { is_stranger: true };
      throw error;
    }
  }
}
