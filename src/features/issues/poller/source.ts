import type { Fields } from '../../../core/state/snapshots/fields.js';
import { issueSnapshot } from '../../../core/state/snapshots/issue.js';
import {
  saveIssueCursor,
  type WatchedRepository,
} from '../../../core/state/tables/watched-repositories.js';
import type { GitHub } from '../../../platform/github/client.js';
import { isRefusal } from '../../../platform/github/errors.js';
import { repositoryParameters } from '../../../platform/github/parameters.js';
import type { Database } from '../../../platform/postgres/database.js';
import type { Counts } from '../../../runtime/windows/tick-window.js';
import { recordListedIssues } from '../store/listed.js';
import { enqueueIssueEvents } from '../store/outbox.js';
import { PER_PAGE, type Listed, type Source } from './poll.js';

interface Parts {
  db: Database;
  github: GitHub;
  signal: AbortSignal;
  /** The repositories whose changes go to the outbox. */
  outbox: string[];
  counts: Counts;
}

/** One repository's issues at GitHub, and their place in our tables. */
export function issueSource(
  repository: WatchedRepository,
  { db, github, signal, outbox, counts }: Parts,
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
        .map((item) => issueSnapshot(item, repository.id));
      const written = await db.transaction(async (sql) => {
        const changed = await recordListedIssues(sql, issues, askedAt);
        const events = await enqueueIssueEvents(
          sql,
          issues.map(({ id }) => id),
          outbox,
        );
        await saveIssueCursor(sql, repository, cursorMs === null ? null : new Date(cursorMs), etag);
        return { issues: changed.length, events };
      });
      add('issues', written.issues);
      add('events', written.events);
    },
  };
}
