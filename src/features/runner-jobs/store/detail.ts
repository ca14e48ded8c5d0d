import type { JobDetail } from '../../../contracts/jobs.js';
import { JOB } from '../../../core/state/jobs/changes.js';
import type { Job } from '../../../core/state/jobs/job.js';
import type { Sql } from '../../../platform/postgres/database.js';
import { nextAction, type JobPolicy } from '../rules/clocks.js';
import { jobList } from './list.js';

export async function findJobRow(sql: Sql, id: string) {
  return (await sql.query<Job>(`SELECT ${JOB} FROM runner_jobs j WHERE id = $1`, [id]))[0];
}

export async function findJobDetail(
  sql: Sql,
  id: string,
  policy: JobPolicy,
): Promise<JobDetail | undefined> {
  const item = await jobList.find(sql, id);
  const job = await findJobRow(sql, id);
  if (!item || !job) return undefined;
  const history = await sql.query<JobDetail['history'][number]>(
    `SELECT from_status AS "from", to_status AS "to", conclusion, cause, detail, at
     FROM runner_job_history WHERE job_id = $1 ORDER BY sequence`,
    [id],
  );
  return {
    ...item,
    claimedBy: job.claimed_by,
    claimedAt: job.claimed_at,
    history,
    lastAnswer:
      job.last_answer !== null && job.checked_at
        ? { text: job.last_answer, at: job.checked_at }
        : null,
    nextAction: nextAction(job, policy),
  };
}
