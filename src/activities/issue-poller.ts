import { findWatched } from '../core/state/tables/watched-repositories.js';
import { poll } from '../features/issues/poller/poll.js';
import { issueSource } from '../features/issues/poller/source.js';
import { outboxRepositories } from '../features/issues/store/outbox.js';
import { MINUTE, SECOND } from '../platform/duration.js';
import { RateLimitedError } from '../platform/github/errors.js';
import { age, section } from '../platform/settings/fields.js';
import type { Config } from '../runtime/config.js';
import { defineWorker, type StepsOf } from '../runtime/define-worker.js';
import type { StepContext } from '../runtime/step.js';
import {
  tickFields,
  tickingWindow,
  tickWindow,
  type Counts,
} from '../runtime/windows/tick-window.js';
import type { Window } from '../runtime/windows/window.js';

/** Polls take this share of the points that repairs may spend, and leave the rest to the reapers. */
const POLL_SHARE = 0.75;
/** What a poll that begins late in the window, or is the only one of its run, may still take. */
const LEAST_POLL_MS = 30 * SECOND;

/** The time between two repositories' polls. Even a 304 counts towards GitHub's secondary limit. */
const gapMs = ({ settings }: Config) => MINUTE / (settings.github.pointsPerMinute * POLL_SHARE);

const intervalMs = ({ sleepBetweenCycles }: { sleepBetweenCycles: number }, config: Config) =>
  Math.max(sleepBetweenCycles, Math.ceil(config.settings.repositories.length * gapMs(config)));

/** For repositories that cannot send webhooks. It cannot see that an issue was deleted. */
export const issuePollerWorker = defineWorker({
  name: 'issue-poller',
  summary: "lists a repository's updated issues",
  scope: 'repository',
  settings: section({
    ...tickFields('10s'),
    overlap: age('1m').describe("How late a change may show in GitHub's list."),
  }),
  intervalMs,
  // The last request may wait a minute for the rate limiter, and then for an answer.
  worstCycleMs: ({ window }) => window + LEAST_POLL_MS + 2 * MINUTE,
  window: tickingWindow,
  createSteps: ({ db, github, config }, settings) => ({
    /** Null without credentials. */
    async pollIssues(step: StepContext, window: Window) {
      const name = step.run.repository ?? '';
      if (!github)
        return tickWindow(step, window, {
          intervalMs: Infinity,
          tick: () => Promise.resolve({ counts: {} }),
        }).then(() => null);
      return tickWindow(step, window, {
        intervalMs: intervalMs(settings, config),
        firstAfterMs: config.settings.repositories.indexOf(name) * gapMs(config),
        async tick() {
          const [repository] = await findWatched(db, [name]);
          if (!repository)
            throw new Error(`${name} has not validated yet. \`hookwarden status\` says why.`);
          const counts: Counts = {};
          const source = issueSource(repository, {
            db,
            github,
            signal: step.signal,
            outbox: outboxRepositories(config),
            counts,
          });
          const untilMs = Math.max(window.deadlineMs, Date.now() + LEAST_POLL_MS);
          try {
            const position = {
              cursorMs: repository.cursor?.getTime() ?? null,
              etag: repository.etag,
            };
            await poll(source, position, {
              overlapMs: settings.overlap,
              hasTime: () => Date.now() < untilMs,
            });
            return { counts };
          } catch (error) {
            if (error instanceof RateLimitedError)
              return { counts: { ...counts, deferred: 1 }, waitMs: error.retryAfterMs };
            throw error;
          }
        },
      });
    },
  }),
});

export type IssuePollerSteps = StepsOf<typeof issuePollerWorker>;
