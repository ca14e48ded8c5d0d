import type { z } from 'zod';
import { findWatched } from '../../../core/state/tables/watched-repositories.js';
import { MINUTE, SECOND } from '../../../platform/duration.js';
import { RateLimitedError } from '../../../platform/github/errors.js';
import { age, section } from '../../../platform/settings/fields.js';
import type { Config } from '../../../runtime/config.js';
import type { Services } from '../../../runtime/services.js';
import type { StepContext } from '../../../runtime/step.js';
import { tickFields, tickWindow, type Counts } from '../../../runtime/windows/tick-window.js';
import type { Window } from '../../../runtime/windows/window.js';
import { outboxRepositories } from '../store/outbox.js';
import { poll } from './poll.js';
import { issueSource } from './source.js';

export const pollerSettings = section({
  ...tickFields('10s'),
  overlap: age('1m').describe("How late a change may show in GitHub's list."),
});

type PollerSettings = z.infer<typeof pollerSettings>;

/** Polls take this share of the points that repairs may spend, and leave the rest to the reapers. */
const POLL_SHARE = 0.75;
/** A poll gets at least this long, even if it begins at the end of the window. */
export const LEAST_POLL_MS = 30 * SECOND;

/** The time between two repositories' polls. Even a 304 counts towards GitHub's secondary limit. */
const gapMs = ({ settings }: Config) => MINUTE / (settings.github.pointsPerMinute * POLL_SHARE);

export const pollIntervalMs = ({ sleepBetweenCycles }: PollerSettings, config: Config) =>
  Math.max(sleepBetweenCycles, Math.ceil(config.settings.repositories.length * gapMs(config)));

/** Polls the run's repository until the window ends. Returns null without credentials. */
export async function pollIssues(
  step: StepContext,
  { db, github, config }: Services,
  settings: PollerSettings,
  window: Window,
): Promise<Counts | null> {
  if (!github) {
    await tickWindow(step, window, {
      intervalMs: Infinity,
      tick: () => Promise.resolve({ counts: {} }),
    });
    return null;
  }
  const name = step.run.repository ?? '';
  return tickWindow(step, window, {
    intervalMs: pollIntervalMs(settings, config),
    firstAfterMs: config.settings.repositories.indexOf(name) * gapMs(config),
    async tick() {
      const [repository] = await findWatched(db, [name]);
      if (!repository)
        throw new Error(`${name} has not validated yet. \`hookwarden status\` says why.`);
      const counts: Counts = {};
      const outbox = outboxRepositories(config);
      const source = issueSource(repository, { db, github, signal: step.signal, outbox, counts });
      const position = { cursorMs: repository.cursor?.getTime() ?? null, etag: repository.etag };
      const untilMs = Math.max(window.deadlineMs, Date.now() + LEAST_POLL_MS);
      const hasTime = () => Date.now() < untilMs;
      try {
        await poll(source, position, { overlapMs: settings.overlap, hasTime });
        return { counts };
      } catch (error) {
        if (!(error instanceof RateLimitedError)) throw error;
        return { counts: { ...counts, deferred: 1 }, waitMs: error.retryAfterMs };
      }
    },
  });
}
