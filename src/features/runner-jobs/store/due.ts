import type { DueJob } from '../../../core/repairs/job-look-ups.js';
import { JOB } from '../../../core/state/jobs/changes.js';
import type { JobPolicy } from '../../../core/state/jobs/job.js';
import { countRows } from '../../../platform/postgres/count.js';
import type { Sql } from '../../../platform/postgres/database.js';
import { selectPage, type Page, type PageRequest } from '../../../platform/postgres/page.js';

export type DueKind = 'queued' | 'claimed' | 'running';

const SELECT = `${JOB}, j.repository_id, j.run_id, r.full_name AS repository,
  coalesce(r.installation_id, j.installation_id) AS "installationId"`;
const FROM = 'runner_jobs j LEFT JOIN github_repositories r ON r.id = j.repository_id';
// Jobs never looked up come first, then those whose next look-up is longest overdue.
const NEXT_LOOK_UP = `coalesce(j.next_check_at, '-infinity')`;

/** `nextAction` in SQL. `?` is the time, and the spans are whole numbers from the settings. */
function dueCondition(kind: DueKind, policy: JobPolicy): string {
  const olderThan = (since: string, ...spansMs: number[]) =>
    `${since} <= ?::timestamptz - interval '${Math.min(...spansMs)} ms'`;
  const { queuedLookAfter, queuedBackstop, waitingBackstop, runningLookAfter, runningBackstop } =
    policy;
  if (kind === 'claimed') {
    return `j.status = 'claimed' AND ${olderThan('coalesce(j.claimed_at, j.enqueued_at)', policy.claimTimeout)}`;
  }
  const waited =
    kind === 'running'
      ? `j.status = 'running' AND ${olderThan('coalesce(j.running_at, j.started_at, j.enqueued_at)', runningLookAfter, runningBackstop)}`
      : `j.status IN ('queued', 'waiting') AND (j.maybe_waiting OR CASE j.status
           WHEN 'queued' THEN ${olderThan('coalesce(j.approved_at, j.enqueued_at)', queuedLookAfter, queuedBackstop)}
           ELSE j.github_status = 'pending' OR ${olderThan('j.enqueued_at', queuedLookAfter, waitingBackstop)} END)`;
  return `${waited} AND ${NEXT_LOOK_UP} <= ?`;
}

export interface DueFilter {
  kind: DueKind;
  policy: JobPolicy;
  now: Date;
  runIds?: string[];
}

export function selectDueJobs(
  sql: Sql,
  { kind, policy, now, runIds }: DueFilter,
  page: PageRequest,
): Promise<Page<DueJob>> {
  return selectPage(
    sql,
    {
      select: SELECT,
      from: FROM,
      where: [
        [dueCondition(kind, policy), now],
        ['j.run_id = ANY(?)', runIds],
      ],
      orderBy: [NEXT_LOOK_UP, 'j.id'],
      direction: 'ASC',
    },
    page,
  );
}

/** A reaper's backlog: every job that it watches, due or not. Each kind has a partial index. */
export function countJobs(sql: Sql, kind: DueKind): Promise<number> {
  const statuses = kind === 'queued' ? `'queued', 'waiting'` : `'${kind}'`;
  return countRows(sql, `runner_jobs WHERE status IN (${statuses})`);
}
