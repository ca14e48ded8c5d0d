import type { Sql } from '../../../platform/postgres/database.js';
import type { CheckRunSnapshot, JobCheck } from '../snapshots/check.js';
import type { ReviewEvent } from '../snapshots/review.js';
import { newest } from '../snapshots/version.js';
import { upsertNewest } from './upsert-newest.js';

const versionPart = (row: string, place: number) => `split_part(${row}.version, ' ', ${place})`;
const hasEnded = ({ version }: CheckRunSnapshot) => version.split(' ')[1] === '1';
const sameTime = (a: string, b: string) => `${versionPart(a, 1)} = ${versionPart(b, 1)}`;
const endedDifferently = (
  a: string,
  b: string,
) => `${versionPart(a, 2)} = '1' AND ${versionPart(b, 2)} = '1'
  AND (${a}.status, ${a}.conclusion) IS DISTINCT FROM (${b}.status, ${b}.conclusion)`;

/**
 * An App may change a check run that has ended, and leave its times as they were. Nothing then says
 * which event is the later, so the row is marked as a conflict. Returns the ids of the rows written.
 */
export async function upsertCheckRuns(sql: Sql, snapshots: CheckRunSnapshot[]): Promise<string[]> {
  const written = await upsertNewest(sql, 'github_check_runs', snapshots, {
    alsoSet: [
      `conflict_at = CASE WHEN NOT ${sameTime('excluded', 'stored')} THEN NULL
         WHEN ${endedDifferently('excluded', 'stored')} THEN now() ELSE stored.conflict_at END`,
    ],
  });
  const ids = new Set(written);
  const winners = new Set(newest(snapshots).filter(({ id }) => ids.has(id)));
  const losers = snapshots.filter((snapshot) => hasEnded(snapshot) && !winners.has(snapshot));
  if (losers.length > 0)
    await sql.query(
      `UPDATE github_check_runs c SET conflict_at = now()
       FROM json_populate_recordset(NULL::github_check_runs, $1) loser
       WHERE c.id = loser.id AND ${endedDifferently('c', 'loser')}
         AND (${sameTime('c', 'loser')} OR loser.status <> 'completed')`,
      [JSON.stringify(losers)],
    );
  return written;
}

/** Returns those that were new. A job stays in its attempt. */
export async function addJobChecks(sql: Sql, jobs: JobCheck[]): Promise<JobCheck[]> {
  if (jobs[0] === undefined) return [];
  const columns = Object.keys(jobs[0]).join();
  return sql.query(
    `INSERT INTO github_job_checks (${columns})
     SELECT ${columns} FROM json_populate_recordset(NULL::github_job_checks, $1) ORDER BY id
     ON CONFLICT DO NOTHING RETURNING ${columns}`,
    [JSON.stringify(jobs)],
  );
}

/** After a force-push, GitHub may give a review the new head. So these stay as they were first seen. */
export const AS_REVIEWED = ['commit_id', 'base_ref'];

export async function upsertReviews(sql: Sql, events: ReviewEvent[]): Promise<string[]> {
  const snapshots = events.map(({ snapshot }) => snapshot);
  const written = await upsertNewest(sql, 'github_reviews', snapshots, { onlyIfNew: AS_REVIEWED });
  const submitted = events.flatMap(({ snapshot, isSubmission }) => (isSubmission ? snapshot : []));
  if (submitted.length > 0)
    await sql.query(
      `UPDATE github_reviews v SET commit_id = e.commit_id, base_ref = coalesce(
         e.base_ref, v.base_ref, (SELECT base_ref FROM github_pull_requests WHERE id = v.pull_request_id))
       FROM json_populate_recordset(NULL::github_reviews, $1) e
       WHERE v.id = e.id AND (v.commit_id = e.commit_id AND v.base_ref = e.base_ref) IS NOT TRUE`,
      [JSON.stringify(submitted)],
    );
  return written;
}
