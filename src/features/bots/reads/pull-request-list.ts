import { announceChanges } from '../../../core/apply/hook.js';
import { hooksOf } from '../../../core/feature.js';
import { SYNCED_ROW, type SyncedRow } from '../../../core/repairs/fetch-pull-request.js';
import { storePullRequestRow } from '../../../core/repairs/pull-request-sync.js';
import { pullRequestSnapshot } from '../../../core/state/snapshots/pull-request.js';
import { answered } from '../../../core/state/snapshots/times.js';
import { DAY, SECOND } from '../../../platform/duration.js';
import { readCached, type Fetching, type Source } from './cache.js';
import { SubjectProblem, type ReadContext } from './read.js';

// What `files()` and `commits()` share. GitHub lists them for whatever the head is at that moment.

/** The push that a call has missed wakes it. This is for when GitHub's answers lag behind its events. */
const MOVED_RETRY_MS = 10 * SECOND;
const MOVED = 'The pull request got another head or base during the call, so the call is repeated.';

export type Listed<Item> = { items: Item[] } | { problem: string };

export function listRead<Item>(
  name: 'files' | 'commits',
  list: (fetching: Fetching, pull_number: number) => Promise<Item[]>,
  { count, max }: { count: 'changed_files' | 'commits'; max: number },
) {
  const source: Source<[id: string], Listed<Item>> = {
    name,
    async fetch(fetching, [id], version) {
      const { db, config, rest, at } = fetching;
      const [row] = await db.query<SyncedRow>(
        `SELECT ${SYNCED_ROW} FROM github_pull_requests p WHERE id = $1`,
        [id],
      );
      if (!row) throw new SubjectProblem(MOVED, MOVED_RETRY_MS);
      const items = await list(fetching, Number(row.number));
      const { data } = await rest.pulls.get({ ...at, pull_number: Number(row.number) });
      if (!version?.startsWith(`${data.head.sha} ${data.base.ref} `)) {
        // Its event may never come.
        await db.transaction(async (sql) => {
          if (
            await storePullRequestRow(
              sql,
              row,
              pullRequestSnapshot(answered(data), row.repositoryId),
            )
          )
            await announceChanges(sql, hooksOf(config), { corrected: { pullRequestIds: [id] } });
        });
        throw new SubjectProblem(MOVED, MOVED_RETRY_MS);
      }
      const total = data[count] as number | undefined;
      const isCut = items.length >= max && total !== items.length;
      const problem = `It has ${total ?? `over ${max}`} ${name}, and GitHub lists only ${max}. Split it, or catch this error.`;
      return { value: isCut ? { problem } : { items }, keptMs: 365 * DAY };
    },
  };

  return async (context: ReadContext): Promise<Item[]> => {
    const { id, headSha, baseRef, baseSha } = context.subject;
    // What the version names cannot change, and a merge checks the version.
    const listed = await readCached(
      { ...context, isForced: false },
      source,
      [id],
      [headSha, baseRef, baseSha].join(' '),
    );
    if ('problem' in listed) throw new SubjectProblem(listed.problem, DAY);
    return listed.items;
  };
}
