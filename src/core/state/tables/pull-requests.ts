import { pullRequestFilter, pullRequestItem } from '../../../contracts/pull-requests.js';
import type { Sql } from '../../../platform/postgres/database.js';
import { defineList } from '../../../platform/postgres/list.js';
import type { MovedPullRequest } from '../changes.js';
import type {
  PullRequestChange,
  PullRequestEvent,
  PullRequestSnapshot,
} from '../snapshots/pull-request.js';
import { newest } from '../snapshots/version.js';
import { BY_AUTHOR, BY_LABEL, commonConditions, isRepositoryName, searchIn } from './filters.js';
import { tuple } from './upsert-newest.js';

const LAST_CHANGE = `coalesce(github_updated_at, 'epoch')`;

export const PEOPLE = ['requested_reviewers', 'requested_teams', 'assignees'];

/** Whether two rows differ in what a bot is given. Lists count in any order, and the base's commit moves by itself. */
function pullRequestsDiffer(a: string, b: string): string {
  const columns = ['title', 'body', 'state', 'merged', 'draft', 'head_sha', 'base_ref'];
  const lists = ['labels', ...PEOPLE].map(
    (list) => `NOT (${a}.${list} @> ${b}.${list} AND ${a}.${list} <@ ${b}.${list})`,
  );
  return `(${tuple(a, columns)} IS DISTINCT FROM ${tuple(b, columns)} OR ${lists.join(' OR ')})`;
}

/** Needs a transaction, in which the repositories are already written. */
export async function applyPullRequestChanges(
  sql: Sql,
  changes: PullRequestChange[],
  events: PullRequestEvent[] = [],
): Promise<MovedPullRequest[]> {
  if (changes[0] === undefined) return [];
  // Holds off a rename, which would not see our new rows. Other writes to a repository go ahead.
  await sql.query('SELECT FROM github_repositories WHERE id = ANY($1) ORDER BY id FOR KEY SHARE', [
    changes.map(({ snapshot }) => snapshot.repository_id),
  ]);
  const copied = Object.keys(changes[0].snapshot).filter((column) => column !== 'url');
  const assignments = [...copied, 'repository', 'url'].map(
    (column) => `${column} = CASE WHEN excluded.version > stored.version
      THEN excluded.${column} ELSE stored.${column} END`,
  );
  // A new row gets at once what `noteOpenings` would write, which spares it a second version.
  const openings = new Map(
    events.flatMap(({ snapshot, openedAt }) => (openedAt ? [[snapshot.id, openedAt]] : [])),
  );
  const rows = changes.map((change) => ({
    ...change.snapshot,
    processing_state: change.stateIfNew,
    complete_at: openings.get(change.snapshot.id),
  }));
  const resetTimes = changes.flatMap(({ resetBy }) =>
    resetBy ? [[resetBy.id, resetBy.github_updated_at ?? '-infinity'] as const] : [],
  );
  // An event of the same second may lose the tie for GitHub's columns, but the bot must still see it.
  return sql.query(
    `WITH written AS (INSERT INTO github_pull_requests AS stored (${copied.join()}, repository, url, processing_state, complete_at)
     SELECT ${copied.map((column) => `incoming.${column}`).join()},
       r.full_name, github_url_under(r.full_name, incoming.url), incoming.processing_state, incoming.complete_at
     FROM json_populate_recordset(NULL::github_pull_requests, $1) AS incoming
     LEFT JOIN github_repositories r ON r.id = incoming.repository_id
     ORDER BY incoming.id
     ON CONFLICT (id) DO UPDATE SET ${assignments.join()},
       processing_state = 'UPDATED',
       conflict_at = CASE WHEN excluded.github_updated_at IS DISTINCT FROM stored.github_updated_at THEN NULL
         WHEN ${pullRequestsDiffer('excluded', 'stored')} THEN clock_timestamp() ELSE stored.conflict_at END,
       -- While it was closed for that long, cleanup may have deleted its checks and reviews.
       complete_at = CASE WHEN stored.state = 'open' OR stored.updated_at > now() - interval '3 days'
         THEN stored.complete_at END,
       idle_retry_count = CASE
         WHEN ($2::jsonb ->> stored.id::text)::timestamptz
           >= coalesce(stored.github_updated_at, '-infinity')
         THEN 0 ELSE stored.idle_retry_count END,
       updated_at = now()
     WHERE stored.github_updated_at IS NULL
       OR excluded.github_updated_at >= stored.github_updated_at
     RETURNING id, state, head_sha, base_ref)
     SELECT w.id, w.state = 'open' AND old.state IS DISTINCT FROM 'open' AS "hasOpened",
       coalesce(w.head_sha <> old.head_sha, false) AS "hasNewHead", coalesce(w.base_ref <> old.base_ref, false) AS "hasNewBase"
     FROM written w LEFT JOIN LATERAL (SELECT id, state, head_sha, base_ref FROM github_pull_requests WHERE id = w.id LIMIT 1) old ON true
     WHERE (w.state, w.head_sha, w.base_ref) IS DISTINCT FROM (old.state, old.head_sha, old.base_ref)`,
    [JSON.stringify(rows), JSON.stringify(Object.fromEntries(resetTimes))],
  );
}

/** Marks the rows that one of these events, of the same second, contradicts. Call it once they are written. */
export async function noteTies(sql: Sql, losers: PullRequestSnapshot[]): Promise<void> {
  if (losers.length === 0) return;
  await sql.query(
    `UPDATE github_pull_requests p SET conflict_at = clock_timestamp()
     FROM json_populate_recordset(NULL::github_pull_requests, $1) loser
     WHERE p.id = loser.id AND p.github_updated_at = loser.github_updated_at AND ${pullRequestsDiffer('p', 'loser')}`,
    [JSON.stringify(losers)],
  );
}

/** An event that is too late to change its row still says when the base was changed. Returns the rows that learnt of it. */
export async function noteBaseChanges(
  sql: Sql,
  events: Pick<PullRequestEvent, 'snapshot' | 'baseChangedAt'>[],
): Promise<string[]> {
  const changes = events.flatMap(({ snapshot: { id }, baseChangedAt: at }) =>
    at ? { id, at } : [],
  );
  if (changes.length === 0) return [];
  const rows = await sql.query<{ id: string }>(
    `UPDATE github_pull_requests p SET base_changed_at = c.at
     FROM (SELECT id, max(at) AS at FROM json_to_recordset($1) AS given (id bigint, at timestamptz) GROUP BY id) c
     WHERE p.id = c.id AND coalesce(p.base_changed_at < c.at, true) RETURNING p.id`,
    [JSON.stringify(changes)],
  );
  return rows.map(({ id }) => id);
}

/** Of a pull request whose opening we saw, we have seen all. Call it once its row is written. */
export async function noteOpenings(sql: Sql, events: PullRequestEvent[]): Promise<void> {
  const opened = events.flatMap(({ snapshot, openedAt }) =>
    openedAt ? [[snapshot.id, openedAt]] : [],
  );
  if (opened.length === 0) return;
  await sql.query(
    `UPDATE github_pull_requests SET complete_at = ($2::jsonb ->> id::text)::timestamptz
     WHERE id = ANY(ARRAY(SELECT unnest($1::bigint[]))) AND complete_at IS NULL`,
    [opened.map(([id]) => id), JSON.stringify(Object.fromEntries(opened))],
  );
}

/** For events that older code applied: writes the columns that it lacked, where the row is still theirs. */
export async function fillPullRequests(sql: Sql, events: PullRequestEvent[]): Promise<void> {
  if (events.length === 0) return;
  const rows = newest(events.map(({ snapshot }) => snapshot));
  await sql.query(
    'SELECT FROM github_pull_requests WHERE id = ANY($1) ORDER BY id FOR NO KEY UPDATE',
    [rows.map(({ id }) => id)],
  );
  await sql.query(
    `UPDATE github_pull_requests p
     SET body = e.body, base_sha = e.base_sha, (${PEOPLE.join()}) = ${tuple('e', PEOPLE)}, version = e.version
     FROM json_populate_recordset(NULL::github_pull_requests, $1) e
     WHERE p.id = e.id AND e.version > p.version AND (e.github_updated_at, e.head_sha) IS NOT DISTINCT FROM (p.github_updated_at, p.head_sha)`,
    [JSON.stringify(rows)],
  );
  await noteOpenings(sql, events);
  await noteBaseChanges(sql, events);
}

/** Copies these repositories' names to their pull requests. The bot is not given them again for that. */
export async function followRenames(sql: Sql, repositoryIds: string[]): Promise<void> {
  if (repositoryIds.length === 0) return;
  // Waits for each batch that has read the old name, so that the update sees its rows.
  await sql.query('SELECT FROM github_repositories WHERE id = ANY($1) ORDER BY id FOR UPDATE', [
    repositoryIds,
  ]);
  await sql.query(
    `UPDATE github_pull_requests p
     SET repository = r.full_name, url = github_url_under(r.full_name, p.url)
     FROM github_repositories r
     WHERE p.repository_id = ANY($1) AND r.id = p.repository_id
       AND p.repository IS DISTINCT FROM r.full_name`,
    [repositoryIds],
  );
}

/** By the row's own copy of the name, which a row written by hand has too. */
export function repositoryCondition(repository: string | undefined, parameter = '?'): string {
  return isRepositoryName(repository ?? '')
    ? `lower(repository) = lower(${parameter})`
    : `repository_id = ${parameter}`;
}

export const PULL_REQUEST_SEARCH = searchIn('title', 'number = ?');

export const pullRequestList = defineList({
  item: pullRequestItem,
  from: 'github_pull_requests',
  search: PULL_REQUEST_SEARCH,
  filters: pullRequestFilter,
  conditions: {
    ...commonConditions(LAST_CHANGE),
    repository: (value) => [[repositoryCondition(value), value]],
    number: 'number = ?',
    state: 'state = ?',
    merged: 'merged = ?',
    draft: 'draft = ?',
    processingState: 'processing_state = ?',
    author: BY_AUTHOR,
    label: BY_LABEL,
    branch: 'head_ref = ?',
    base: 'base_ref = ?',
    headSha: 'head_sha = ?',
  },
  orderBy: [LAST_CHANGE, 'id'],
  direction: 'DESC',
});

/** Whether anything has taken a pull request from the unnamed queue, or else this one. Until then nothing speaks of it. */
export async function isQueueInUse(sql: Sql, id?: string): Promise<boolean> {
  const rows = await sql.query(
    `SELECT WHERE EXISTS (SELECT FROM github_pull_requests WHERE processing_state IN ('PROCESSING', 'PROCESSED', 'IDLE', 'RE_REQUESTED'))
       OR EXISTS (SELECT FROM github_pull_requests WHERE id = $1 AND coalesce(claim_token, ended_claim_token) IS NOT NULL)`,
    [id],
  );
  return rows.length > 0;
}
