import type { Verdict } from '../../../contracts/backfill.js';
import { publishRepairEvents } from '../../../core/deliveries/store/repair-events.js';
import { addJobs, changeJobs, lockJobs } from '../../../core/state/jobs/changes.js';
import type { Fields } from '../../../core/state/snapshots/fields.js';
import { runnerJobSnapshot } from '../../../core/state/snapshots/runner-job.js';
import { idParameter } from '../../../platform/github/parameters.js';
import { PER_PAGE } from '../rules/run-pages.js';
import { compareJob } from '../rules/verdicts.js';
import { findNextListedRun, recordFindings } from '../store/findings.js';
import { findJobVersions } from '../store/known-rows.js';
import { correctionStage, unlessGone, type Stage, type StageContext } from './stage.js';

/** Lists the jobs of each unfinished run. GitHub has no list of a repository's jobs. */
export const loadJobs: Stage<{ afterId?: string; page?: number }> = async (
  context,
  { afterId = '-1', page = 1 },
) => {
  const runId = await findNextListedRun(context.db, context.task, afterId);
  if (runId === undefined) return {};
  const before = await findJobVersions(context.db, runId);
  const query = { run_id: idParameter(runId), per_page: PER_PAGE, page };
  const answer = await context.rest.actions
    .listJobsForWorkflowRun({ ...context.at, ...query })
    .catch(unlessGone);
  const jobs = answer?.data.jobs ?? [];
  await store(context, jobs, before);
  return { cursor: jobs.length === PER_PAGE ? { afterId, page: page + 1 } : { afterId: runId } };
};

/** A job that GitHub no longer has is left to the reapers, which have rules for that. */
export const correctJobs = correctionStage('jobs', async (context, row) => {
  const query = { ...context.at, job_id: idParameter(row.id) };
  const answer = await context.rest.actions.getJobForWorkflowRun(query).catch(unlessGone);
  if (answer) await store(context, [answer.data], new Map([[row.id, row]]));
});

/** `before` has the rows as they were before GitHub was asked. One that an event has changed since is left alone. */
async function store(
  context: StageContext,
  bodies: Fields[],
  before: Map<string, { version: string }>,
): Promise<void> {
  const { db, task, repository, dryRun, destinations } = context;
  const now = new Date();
  const origin = {
    repositoryId: repository.id,
    installationId: task.installationId,
    receivedAt: now,
  };
  const answers = bodies.map((body) => runnerJobSnapshot(body, origin));
  await db.transaction(async (sql) => {
    const rows = new Map(
      (
        await lockJobs(
          sql,
          answers.map(({ id }) => id),
        )
      ).map((job) => [job.id, job]),
    );
    const fresh = answers.filter(({ id, status }) => !rows.has(id) && status !== 'completed');
    const known = answers.flatMap((answer) => {
      const job = rows.get(answer.id);
      return job && job.version === before.get(job.id)?.version
        ? { id: job.id, ...compareJob(job, answer, now) }
        : [];
    });
    if (!dryRun) {
      await addJobs(
        sql,
        fresh.map((answer) => [answer]),
        'backfill',
      );
      await changeJobs(
        sql,
        known.flatMap(({ change }) => change ?? []),
      );
      await publishRepairEvents(
        sql,
        destinations,
        'job_reaped',
        known.filter(({ verdict }) => verdict !== 'unchanged').map(({ id }) => id),
      );
    }
    const finding = (id: string, verdict: Verdict) => ({
      id,
      label: `${repository.fullName} job ${id}`,
      verdict,
    });
    await recordFindings(sql, task, 'jobs', [
      ...fresh.map(({ id }) => finding(id, 'added')),
      ...known.map(({ id, verdict }) => finding(id, verdict)),
    ]);
  });
}
