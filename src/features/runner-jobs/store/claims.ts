import { randomUUID } from 'node:crypto';
import type { Runner } from '../../../contracts/jobs.js';
import { changeJobs, JOB, lockJobs } from '../../../core/state/jobs/changes.js';
import { moveJob, type Job, type JobChange } from '../../../core/state/jobs/job.js';
import { findRepositoryIds, isRepositoryName } from '../../../core/state/tables/filters.js';
import type { Database, Sql } from '../../../platform/postgres/database.js';

const OWNER = `coalesce((SELECT lower(owner) FROM github_repositories r WHERE r.id = j.repository_id), j.repository_id::text, '')`;

/** The oldest queued job that this runner can take, or undefined. */
export function claimJob(
  db: Database,
  { runnerName, labels, repository, owner }: Runner,
  { maxClaimsPerOwner, queuedBackstop }: { maxClaimsPerOwner?: number; queuedBackstop: number },
): Promise<{ id: string; claimToken: string } | undefined> {
  return db.transaction(async (sql) => {
    const full = maxClaimsPerOwner === undefined ? [] : await ownersAtCap(sql, maxClaimsPerOwner);
    const repositoryIds =
      repository &&
      (isRepositoryName(repository) ? await findRepositoryIds(sql, repository) : [repository]);
    const now = new Date();
    // A job that comes back again and again would always be claimed when its reaper runs. Past
    // its backstop it is left in the queue, where the reaper finds it.
    const [job] = await sql.query<Job>(
      `SELECT ${JOB} FROM runner_jobs j
       WHERE status = 'queued' AND lower_labels <@ github_lower_labels($1)
         -- A job with no labels names a runner group, which GitHub does not tell us.
         AND (cardinality(lower_labels) > 0 OR cardinality($1) = 0)
         AND NOT EXISTS (SELECT FROM github_repositories r WHERE r.id = j.repository_id AND r.deleted)
         AND ($4::bigint[] IS NULL OR repository_id = ANY($4))
         AND ($5::text IS NULL OR ${OWNER} = lower($5))
         AND (claim_count = 0 OR coalesce(approved_at, enqueued_at) > $2)
         AND (cardinality($3::text[]) = 0 OR ${OWNER} <> ALL($3))
       ORDER BY enqueued_at, id LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED`,
      [labels, new Date(now.getTime() - queuedBackstop), full, repositoryIds, owner],
    );
    if (!job) return undefined;
    const claimToken = randomUUID();
    const claim = {
      claim_token: claimToken,
      claimed_by: runnerName,
      claimed_at: now,
      claim_count: job.claim_count + 1,
    };
    await changeJobs(sql, [
      moveJob(job, { to: 'claimed', cause: 'api', detail: `claimed by ${runnerName}` }, now, claim),
    ]);
    return { id: job.id, claimToken };
  });
}

/** Claims are serialized from here to the commit, or two could both see the last free place. */
async function ownersAtCap(sql: Sql, cap: number): Promise<string[]> {
  await sql.query(`SELECT pg_advisory_xact_lock(hashtext('hookwarden job claims'))`);
  const rows = await sql.query<{ owner: string }>(
    `SELECT ${OWNER} AS owner FROM runner_jobs j WHERE claim_token IS NOT NULL GROUP BY 1 HAVING count(*) >= $1`,
    [cap],
  );
  return rows.map(({ owner }) => owner);
}

type ClaimOutcome = { kind: 'done' | 'not-found' } | { kind: 'refused'; why: string };

/** Starting twice is harmless, and so is starting a job that GitHub has already reported running. */
export function startJob(db: Database, id: string, token: string): Promise<ClaimOutcome> {
  return withClaim(db, id, token, (job, now) =>
    job.status === 'running'
      ? []
      : [moveJob(job, { to: 'running', cause: 'api' }, now, { running_at: now })],
  );
}

export function releaseJob(db: Database, id: string, token: string): Promise<ClaimOutcome> {
  return withClaim(db, id, token, (job, now) =>
    job.status === 'running' && job.github_status === 'in_progress'
      ? 'GitHub reports it in progress, so another runner could not take it'
      : [moveJob(job, { to: 'queued', cause: 'api', detail: 'released' }, now)],
  );
}

function withClaim(
  db: Database,
  id: string,
  token: string,
  decide: (job: Job, now: Date) => JobChange[] | string,
): Promise<ClaimOutcome> {
  return db.transaction(async (sql) => {
    const [job] = await lockJobs(sql, [id]);
    if (!job) return { kind: 'not-found' };
    const decision =
      job.claim_token === token
        ? decide(job, new Date())
        : `it is ${job.status}, and this token holds no claim on it`;
    if (typeof decision === 'string') return { kind: 'refused', why: decision };
    await changeJobs(sql, decision);
    return { kind: 'done' };
  });
}
