import type { BotItem } from '../../../../contracts/bots.js';
import { describeDuration } from '../../../../platform/duration.js';
import type { BotSettings } from '../../settings.js';
import type { StoredBot } from './bot.js';

type Facts = Pick<
  StoredBot,
  | 'name'
  | 'paused'
  | 'activeSince'
  | 'waitingSince'
  | 'lastContactAt'
  | 'lastSuccessAt'
  | 'failedInARow'
  | 'failingSince'
  | 'lastError'
  | 'looping'
  | 'unserved'
  | 'problem'
  | 'oldestWish'
  | 'refusal'
>;

/** The one verdict behind health, alerts, the list and the metrics. */
export function stateOf(
  bot: Facts,
  {
    failingAfter,
    stalledAfter,
    notConnectedAfter,
    lease,
  }: Pick<BotSettings, 'failingAfter' | 'stalledAfter' | 'notConnectedAfter' | 'lease'>,
  nowMs: number,
): Pick<BotItem, 'state' | 'detail'> {
  if (bot.paused)
    return { state: 'paused', detail: `Run \`hookwarden bots resume ${bot.name}\` to go on.` };
  const since = (...times: (Date | null)[]) =>
    nowMs - Math.max(bot.activeSince.getTime(), ...times.map((time) => time?.getTime() ?? 0));

  // One pull request that it keeps failing on is not enough.
  if (
    bot.failedInARow >= failingAfter ||
    (bot.failedInARow > 1 && since(bot.failingSince) >= stalledAfter)
  )
    return {
      state: 'failing',
      detail: `It has failed on ${bot.failedInARow} different subjects in a row. The last error: ${bot.lastError ?? ''}`,
    };
  if (bot.looping !== null)
    return {
      state: 'looping',
      detail: `It keeps waking itself on ${bot.looping}, which is slowed. Write only what differs from the present state, and return a wakeAt in the future.`,
    };
  const { problem, oldestWish, refusal } = bot;
  const unsentMs = oldestWish ? since(new Date(oldestWish.sinceMs)) : 0;
  if (unsentMs >= stalledAfter) {
    const cause = oldestWish?.isLimited
      ? "The installation is at GitHub's limits, so have its bots write less."
      : (oldestWish?.error ?? 'Check that the worker bot-writer runs.');
    return {
      state: 'stalled',
      detail: `A wish has not been sent for ${describeDuration(unsentMs)}. ${cause}`,
    };
  }
  if (problem?.delayedSinceMs && since(new Date(problem.delayedSinceMs)) >= stalledAfter)
    return { state: 'stalled', detail: problem.text };
  const silence = bot.lastContactAt
    ? `It has not been in contact for ${describeDuration(nowMs - bot.lastContactAt.getTime())}`
    : 'It has never connected';
  const otherwise =
    refusal !== null
      ? ({ state: 'refused', detail: `GitHub refused ${refusal}` } as const)
      : since(bot.lastContactAt) >= Math.max(notConnectedAfter, lease)
        ? ({
            state: 'not-connected',
            detail: `${silence}. Start it, or check its address and token.`,
          } as const)
        : ({ state: 'ok', detail: problem?.text ?? null } as const);
  if (bot.waitingSince === null) return otherwise;
  if (since(bot.lastContactAt) >= stalledAfter)
    return {
      state: 'stalled',
      detail: `It has work waiting, and has not been in contact for ${describeDuration(since(bot.lastContactAt))}. Start it, or run \`hookwarden bots remove ${bot.name}\`.`,
    };
  if (bot.unserved !== null && since(bot.waitingSince) >= stalledAfter)
    return {
      state: 'stalled',
      detail: `It has work waiting in ${bot.unserved}, which none of its running processes takes. Start the one that did, or run \`hookwarden bots update ${bot.name}\` to forget the options of those that have stopped.`,
    };
  const unfinishedMs = since(bot.waitingSince, bot.lastSuccessAt);
  if (unfinishedMs >= stalledAfter)
    return {
      state: 'stalled',
      detail: `It has work waiting, and has finished none for ${describeDuration(unfinishedMs)}. Check whether its handlers hang.`,
    };
  return otherwise;
}
