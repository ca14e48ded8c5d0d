import type { Subscriber } from '../../../core/deliveries/rules/repair-event.js';
import { publishRepairEvents } from '../../../core/deliveries/store/repair-events.js';
import { changeJobs, JOB } from '../../../core/state/jobs/changes.js';
import type { JobChange } from '../../../core/state/jobs/job.js';
import type { Page, PageRequest } from '../../../platform/paging.js';
import { countRows } from '../../../platform/postgres/count.js';
import type { Database, Sql } from '../../../platform/postgres/database.js';
import { selectPage } from '../../../platform/postgres/page.js';
import type { DueJob } from '../look-ups.js';
import type { JobPolicy } from '../rules/clocks.js';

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

/** One that a reaper asks GitHub about, due or not. */
export async function findWatchedJob(sql: Sql, id: string): Promise<DueJob | undefined> {
  return (
    await sql.query<DueJob>(
      `SELECT ${SELECT} FROM ${FROM} WHERE j.id = $1 AND j.status IN ('queued', 'waiting', 'running')`,
      [id],
    )
  )[0];
}

/** A reaper's backlog: every job that it watches, due or not. Each kind has a partial index. */
export function countJobs(sql: Sql, kind: DueKind): Promise<number> {
  const statuses = kind === 'queued' ? `'queued', 'waiting'` : `'${kind}'`;
  return countRows(sql, `runner_jobs WHERE status IN (${statuses})`);
}

/** A reaper's changes. A repair event is published for each job whose status changed. */
export function repairJobs(
  db: Database,
  changes: JobChange[],
  destinations: readonly Subscriber[],
): Promise<Set<string>> {
  if (destinations.length === 0) return changeJobs(db, changes);
  return db.transaction(async (sql) => {
    const written = await changeJobs(sql, changes);
    const moved = changes.filter(
      ({ job, transitions }) => transitions.length > 0 && written.has(job.id),
    );
    await publishRepairEvents(
      sql,
      destinations,
      'job_reaped',
      moved.map(({ job }) => job.id),
    );
    return written;
  });
}
