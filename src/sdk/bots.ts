import { z } from 'zod';
import { addedBot, botItem, botToken } from '../contracts/bots.js';
import {
  callFilters,
  callItem,
  diffPage,
  type CallRecord,
  type Disagreement,
} from '../contracts/calls.js';
import type { SubjectKindName } from '../contracts/subjects.js';
import { MINUTE, parseDuration } from '../platform/duration.js';
import type { Page } from '../platform/paging.js';
import { one, page } from './answers.js';
import type { BotHandler } from './bot-context.js';
import type { ListOptions } from './collection.js';
import { replayCalls, type ReplayOptions, type ReplayResult } from './replay.js';
import type { Request } from './request.js';
import { runBot, type BotOptions } from './run-bot.js';

/** A change to a whole queue takes a while if that is long. */
const SLOW = { method: 'POST', minTimeoutMs: 2 * MINUTE } as const;

/** `since` is a time, or an age such as `'7d'`. */
export type CallOptions = ListOptions<z.output<typeof callFilters>>;

function withTime<Options extends { since?: Date | string }>(options: Options): Options {
  const ageMs = typeof options.since === 'string' ? parseDuration(options.since) : undefined;
  return ageMs === undefined ? options : { ...options, since: new Date(Date.now() - ageMs) };
}

const RECORDS_AT_ONCE = 200;

/** `asBot` prefers a bot's token to the admin token. */
export function bots(request: Request, asBot: Request) {
  const steer = (action: 'pause' | 'resume') => (name: string) =>
    request({ ...SLOW, path: ['bots', name, action], read: one(botItem) });

  /**
   * Calls `handler` for each subject whose state has changed, until the signal aborts. It waits
   * out an outage, and rejects only for what waiting cannot fix, such as a wrong token.
   */
  function run(name: string, handler: BotHandler): Promise<void>;
  function run(name: string, options: BotOptions, handler: BotHandler): Promise<void>;
  function run<const Kind extends SubjectKindName>(
    name: string,
    options: BotOptions<Kind>,
    handler: BotHandler<NoInfer<Kind>>,
  ): Promise<void>;
  function run(name: string, second: object, third?: object): Promise<void> {
    const [options, handler] = typeof second === 'function' ? [{}, second] : [{ ...second }, third];
    return runBot(asBot, name, options, handler as BotHandler<SubjectKindName>);
  }

  return {
    run,
    list: () => request({ path: ['bots'], read: page(botItem) }),
    get: (name: string) => request({ path: ['bots', name], read: one(botItem) }),
    /** `permissions` are like `{ contents: 'write' }`. The token is given only now. */
    add: (
      name: string,
      options?: { permissions?: Record<string, string>; repositories?: string[]; dryRun?: boolean },
    ) => request({ ...SLOW, path: ['bots'], body: { ...options, name }, read: one(addedBot) }),
    /**
     * Replaces what is given, and keeps its token and its queue. Null `repositories` are all. `dryRun: false`
     * makes it live, and it then inherits what the bot that it `replaces` has written.
     */
    update: (
      name: string,
      options: {
        permissions?: Record<string, string>;
        repositories?: string[] | null;
        dryRun?: false;
        replaces?: string;
      } = {},
    ) =>
      request({
        ...SLOW,
        method: 'PATCH',
        path: ['bots', name],
        body: options,
        read: one(botItem),
      }),
    /** The old token works for the `overlap`, such as `1h`. */
    rotate: (name: string, options?: { overlap?: string }) =>
      request({ ...SLOW, path: ['bots', name, 'rotate'], body: options, read: one(botToken) }),
    /** Ends its tokens, and deletes its queue, its steps and its calls. */
    remove: (name: string) =>
      request({
        ...SLOW,
        method: 'DELETE',
        path: ['bots', name],
        read: one(z.object({ name: z.string() })),
      }),
    pause: steer('pause'),
    resume: steer('resume'),
    /** Makes one subject due now, such as `acme/api#3`, or else each of its open ones. */
    wake: (name: string, subject?: string) =>
      request({ ...SLOW, path: ['bots', name, 'wake'], body: { subject }, read: one(botItem) }),
    /** One page of its calls, newest first. Without a name, those of all bots. */
    calls: (name?: string, options: CallOptions = {}) =>
      request({
        path: name === undefined ? ['bot-calls'] : ['bots', name, 'calls'],
        query: withTime(options),
        read: page(callItem),
      }),
    /** All that a call was given and did, as `testHandler` takes it. */
    export: (call: string) =>
      request({ path: ['bot-calls', call], read: JSON.parse as (text: string) => CallRecord }),
    /** The subjects on which the two last disagreed, of those that both have handled. */
    async diff(name: string, other: string): Promise<{ compared: number; items: Disagreement[] }> {
      const all = { compared: 0, items: [] as Disagreement[] };
      let cursor: string | null = null;
      do {
        const part: z.infer<typeof diffPage> = await request({
          path: ['bots', name, 'diff', other],
          query: { limit: RECORDS_AT_ONCE, cursor },
          read: one(diffPage),
        });
        all.compared += part.compared;
        all.items.push(...part.items);
        cursor = part.nextCursor;
      } while (cursor !== null);
      return all;
    },
    /**
     * Runs `handler` on the bot's recorded calls, each alone, and compares what it does. It sends nothing
     * to GitHub, and runs no step's body.
     */
    async replay<Kind extends SubjectKindName = 'pull_request'>(
      name: string,
      handler: BotHandler<Kind>,
      { onCall, ...filters }: ReplayOptions = {},
    ): Promise<ReplayResult> {
      const query = { ...withTime(filters), limit: RECORDS_AT_ONCE };
      const read = JSON.parse as (text: string) => Page<CallRecord>;
      return replayCalls(
        (cursor) =>
          request({
            path: ['bots', name, 'call-records'],
            query: { ...query, cursor },
            read,
            minTimeoutMs: MINUTE,
          }),
        handler as unknown as BotHandler<SubjectKindName>,
        onCall,
      );
    },
  };
}
