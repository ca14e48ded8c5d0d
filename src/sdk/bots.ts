import { z } from 'zod';
import { botItem, botToken, type BotAction } from '../contracts/bots.js';
import type { SubjectKindName } from '../contracts/subjects.js';
import { MINUTE } from '../platform/duration.js';
import { one, page } from './answers.js';
import type { BotHandler } from './bot-context.js';
import type { Request } from './request.js';
import { runBot, type BotOptions } from './run-bot.js';

/** A change to a whole queue takes a while if that is long. */
const SLOW = { method: 'POST', minTimeoutMs: 2 * MINUTE } as const;

/** `asBot` prefers a bot's token to the admin token. */
export function bots(request: Request, asBot: Request) {
  const steer = (action: BotAction) => (name: string) =>
    request({ ...SLOW, path: ['bots', name, action], read: one(botItem) });

  /**
   * Calls `handler` for each subject whose state has changed, until the signal aborts. It waits
   * out an outage, and rejects only for what waiting cannot fix, such as a wrong token.
   */
  function run(name: string, handler: BotHandler): Promise<void>;
  function run<const Kind extends SubjectKindName = 'pull_request'>(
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
      options?: { permissions?: Record<string, string>; repositories?: string[] },
    ) => request({ ...SLOW, path: ['bots'], body: { ...options, name }, read: one(botToken) }),
    /** Replaces what is given, and keeps its token, its queue and its steps. Null `repositories` are all. */
    update: (
      name: string,
      options: { permissions?: Record<string, string>; repositories?: string[] | null } = {},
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
    /** Ends its tokens, and deletes its queue and its steps. */
    remove: (name: string) =>
      request({
        ...SLOW,
        method: 'DELETE',
        path: ['bots', name],
        read: one(z.object({ name: z.string() })),
      }),
    pause: steer('pause'),
    resume: steer('resume'),
    /** Makes each of its open subjects due now. */
    wake: steer('wake'),
  };
}
