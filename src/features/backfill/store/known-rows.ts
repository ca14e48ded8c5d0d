import type { Kind } from '../../../contracts/backfill.js';
import type { Sql } from '../../../platform/postgres/database.js';
import type { KnownPullRequest, KnownRun } from '../rules/verdicts.js';
import type { Task } from './tasks.js';

// Reads the rows that a backfill compares with GitHub's answers.

const byId = <Row extends { id: string }>(rows: Row[]) => new Map(rows.map((row) => [row.id, row]));

/** It takes the repository first, as a rename does. */
export async function lockPullRequests(sql: Sql, repositoryId: string, ids: string[]) {
  await sql.query('SELECT FROM github_repositories WHERE id = $1 FOR KEY SHARE', [repositoryId]);
  return byId(
    await sql.query<KnownPullRequest>(
      `SELECT id, version, state, merged, title, draft, labels, head_sha, base_ref, github_updated_at
       FROM github_pull_requests WHERE id = ANY($1) ORDER BY id FOR NO KEY UPDATE`,
      [ids],
    ),
  );
}

export async function findRuns(sql: Sql, ids: string[]) {
  const query =
    'SELECT id, version, run_attempt, status, conclusion FROM github_workflow_runs WHERE id = ANY($1)';
  return byId(await sql.query<KnownRun>(query, [ids]));
}

export async function findDeletedRuns(sql: Sql, ids: string[]) {
  const query = 'SELECT id, run_attempt FROM github_deleted_runs WHERE id = ANY($1)';
  return byId(await sql.query<{ id: string; run_attempt: number }>(query, [ids]));
}

export async function findJobVersions(sql: Sql, runId: string) {
  const query = 'SELECT id, version FROM runner_jobs WHERE run_id = $1';
  return byId(await sql.query<{ id: string; version: string }>(query, [runId]));
}

export interface UnlistedRow {
  id: string;
  version: string;
  /** A pull request's or an issue's. */
  number: number | null;
  runAttempt: number;
}

// A pull request that was written by hand may have its repository's name and no id.
const UNFINISHED: Record<Kind, string> = {
  pullRequests: `SELECT id, version, number, 1 AS "runAttempt" FROM github_pull_requests, own WHERE state = 'open' AND number IS NOT NULL
    AND (repository_id = own_id OR (repository_id IS NULL AND lower(repository) = lower(own_name)))`,
  workflowRuns: `SELECT id, version, NULL::int AS number, run_attempt AS "runAttempt" FROM github_workflow_runs, own
    WHERE status <> 'completed' AND repository_id = own_id`,
  issues: `SELECT id, version, number, 1 AS "runAttempt" FROM github_issues, own WHERE state = 'open' AND removed IS NULL AND repository_id = own_id`,
  jobs: `SELECT id, version, NULL::int AS number, run_attempt AS "runAttempt" FROM runner_jobs, own WHERE status <> 'completed' AND repository_id = own_id`,
};

/** The next row that we take for unfinished and that none of GitHub's lists showed. */
export async function findNextUnlisted(
  sql: Sql,
  { backfillId, position }: Task,
  kind: Kind,
  afterId: string,
): Promise<UnlistedRow | undefined> {
  const [row] = await sql.query<UnlistedRow>(
    `WITH own AS (SELECT $3::bigint AS own_id, $4::text AS own_name)
     SELECT * FROM (${UNFINISHED[kind]}) AS ours WHERE id > $5
       AND NOT EXISTS (SELECT FROM backfill_findings f WHERE backfill_id = $1 AND kind = $2 AND f.id = ours.id)
     ORDER BY id LIMIT 1`,
    [backfillId, kind, position.repository?.id, position.repository?.fullName, afterId],
  );
  return row;
}
