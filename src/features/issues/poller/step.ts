import type { z } from 'zod';
import { announceChanges, type BoundHook } from '../../../core/apply/hook.js';
import { hooksOf } from '../../../core/feature.js';
import type { Fields } from '../../../core/state/snapshots/fields.js';
import { issueSnapshot } from '../../../core/state/snapshots/issue.js';
import { answered } from '../../../core/state/snapshots/times.js';
import { recordIssueAnswers } from '../../../core/state/tables/issues.js';
import {
  findWatched,
  saveIssueCursor,
  type WatchedRepository,
} from '../../../core/state/tables/watched-repositories.js';
import { MINUTE, SECOND } from '../../../platform/duration.js';
import type { GitHub } from '../../../platform/github/client.js';
import { isRefusal, RateLimitedError } from '../../../platform/github/errors.js';
import { repositoryParameters } from '../../../platform/github/parameters.js';
import type { Database } from '../../../platform/postgres/database.js';
import { age, section } from '../../../platform/settings/fields.js';
import type { Config } from '../../../runtime/config.js';
import type { Services } from '../../../runtime/services.js';
import type { StepContext } from '../../../runtime/step.js';
import { tickFields, tickWindow, type Counts } from '../../../runtime/windows/tick-window.js';
import type { Window } from '../../../runtime/windows/window.js';
import { enqueueIssueEvents, outboxRepositories } from '../store/outbox.js';
import { PER_PAGE, poll, type Listed, type Source } from './poll.js';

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
      const source = issueSource(repository, {
        db,
        github,
        signal: step.signal,
        outbox,
        counts,
        hooks: hooksOf(config),
      });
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

interface Parts {
  hooks: BoundHook[];
  db: Database;
  github: GitHub;
  signal: AbortSignal;
  /** The repositories whose changes go to the outbox. */
  outbox: string[];
  counts: Counts;
}

/** One repository's issues at GitHub, and their place in our tables. */
function issueSource(
  repository: WatchedRepository,
  { db, github, signal, outbox, counts, hooks }: Parts,
): Source<Listed & Fields> {
  const add = (name: string, by = 1) => (counts[name] = (counts[name] ?? 0) + by);
  const askedAt = new Date();
  const { fullName, installationId } = repository;
  const { rest } = github.as(
    { kind: 'repository', fullName, installationId },
    { priority: 'repair', signal, onRequest: () => add('github_calls') },
  );
  const query = {
    ...repositoryParameters(fullName),
    state: 'all',
    sort: 'updated',
    per_page: PER_PAGE,
  } as const;

  return {
    async newest(etag) {
      try {
        const headers = etag === null ? {} : { 'if-none-match': etag };
        const answer = await rest.issues.listForRepo({ ...query, direction: 'desc', headers });
        return {
          items: answer.data,
          etag: answer.headers.etag ?? null,
          serverTimeMs: Date.parse(answer.headers.date ?? '') || Date.now(),
        };
      } catch (error) {
        if (!isRefusal(error, 304)) throw error;
        add('not_modified');
        return undefined;
      }
    },

    async since(timeMs, page) {
      const since =
        timeMs === null ? undefined : new Date(timeMs).toISOString().replace(/\.\d+/, '');
      return (await rest.issues.listForRepo({ ...query, direction: 'asc', since, page })).data;
    },

    async save(items, cursorMs, etag) {
      const issues = items
        .filter((item) => item.pull_request == null)
        .map((item) => issueSnapshot(answered(item), repository.id));
      const written = await db.transaction(async (sql) => {
        const changed = await recordIssueAnswers(sql, issues, askedAt);
        const events = await enqueueIssueEvents(
          sql,
          issues.map(({ id }) => id),
          outbox,
        );
        // A time in the future would put every later change behind the cursor.
        const cursor = cursorMs === null ? null : new Date(Math.min(cursorMs, Date.now()));
        await saveIssueCursor(sql, repository, cursor, etag);
        await announceChanges(sql, hooks, { correctedIssues: changed });
        return { issues: changed.length, events };
      });
      add('issues', written.issues);
      add('events', written.events);
    },
  };
}
