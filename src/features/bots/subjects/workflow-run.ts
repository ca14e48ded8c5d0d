import { botJob, botRun, runPullRequest, type StateOf } from '../../../contracts/subjects.js';
import { applyJobEvents } from '../../../core/state/jobs/changes.js';
import { id, object } from '../../../core/state/snapshots/fields.js';
import { runnerJobSnapshot } from '../../../core/state/snapshots/runner-job.js';
import { answered } from '../../../core/state/snapshots/times.js';
import { workflowRunSnapshot } from '../../../core/state/snapshots/workflow-run.js';
import { runColumns, upsertWorkflowRuns } from '../../../core/state/tables/workflow-runs.js';
import { allPages } from '../../../platform/github/pages.js';
import { idParameter } from '../../../platform/github/parameters.js';
import { itemColumns } from '../../../platform/postgres/list.js';
import { eventOf } from '../queue/rules/wake.js';
import { asJson, IN_REPOSITORY } from './columns.js';
import { defineKind } from './define-kind.js';

const kind = 'workflow_run';

type State = StateOf<'workflow_run'>;
type Job = Omit<State['jobs'][number], 'startedAt' | 'completedAt'> &
  Record<'startedAt' | 'completedAt', string | null>;

const OWN_JOBS = 'runner_jobs j WHERE run_id = s.id AND j.run_attempt = s.run_attempt';
// A claim by a pool manager is no status of GitHub's.
const STATUS = `CASE j.status WHEN 'running' THEN 'in_progress' WHEN 'claimed' THEN 'queued' ELSE j.status END`;
const JOBS = `SELECT ${itemColumns(botJob, { id: 'j.id::text', status: STATUS })} FROM ${OWN_JOBS} ORDER BY j.id`;
const PULL_REQUESTS = `SELECT ${itemColumns(runPullRequest, { id: 'p.id::text' })} FROM github_pull_requests p
  WHERE p.state = 'open' AND p.head_sha = s.head_sha AND p.repository_id + 0 = s.repository_id ORDER BY number`;

const toDate = (time: string | null) => (time === null ? null : new Date(time));

export const workflowRunKind = defineKind({
  name: kind,
  explainedAs: 'run',
  table: 'github_workflow_runs',
  isOpen: `s.status <> 'completed'`,
  label: `'/actions/runs/' || s.id`,
  facts: 's.head_sha AS "headSha"',
  needs: { permissions: { actions: 'read' }, events: ['workflow_run', 'workflow_job'] },
  isSwept: true,
  isResynced: true,

  wakesOf(delivery) {
    const { event, payload } = delivery;
    const idsOf = (value: unknown) => [id(value) ?? []].flat();
    if (event === kind)
      return [{ kind, ids: idsOf(object(payload.workflow_run).id), ...eventOf(delivery) }];
    const hasEnded = event === 'workflow_job' && payload.action === 'completed';
    return hasEnded
      ? [{ kind, ids: idsOf(object(payload.workflow_job).run_id), ifSawGap: true }]
      : [];
  },
  wakesOfChanges: ({ correctedRuns = [] }) => [{ kind, ids: correctedRuns }],

  knownAt: 's.github_updated_at',
  // Its jobs' events come in any order. One that has failed has a job that says why, unless it never began.
  ownGap: (askedAt) => `s.status = 'completed' AND s.updated_at > ${askedAt} AND (
    EXISTS (SELECT FROM ${OWN_JOBS} AND j.status <> 'completed')
    OR (s.conclusion IN ('success', 'failure') AND NOT EXISTS (
      SELECT FROM ${OWN_JOBS} AND (j.conclusion IN ('success', 'skipped')) = (s.conclusion = 'success'))))`,
  columns: `${itemColumns(botRun, { ...IN_REPOSITORY, ...runColumns('s') })}, ${asJson(JOBS)} AS jobs, ${asJson(PULL_REQUESTS)} AS "pullRequests"`,
  read: ({
    jobs,
    pullRequests,
    ...run
  }: State['run'] & Pick<State, 'pullRequests'> & { jobs: Job[] }) => ({
    state: {
      run,
      pullRequests,
      jobs: jobs.map((job) => ({
        ...job,
        startedAt: toDate(job.startedAt),
        completedAt: toDate(job.completedAt),
      })),
    },
    decisive: [
      run.runAttempt,
      run.status,
      run.conclusion,
      jobs.map(({ id, status, conclusion }) => [id, status, conclusion]),
    ],
    headSha: run.headSha,
  }),

  async fetch({ rest, at }, { id, repositoryId, installationId }) {
    const of = { ...at, run_id: idParameter(id) };
    const run = workflowRunSnapshot(
      answered((await rest.actions.getWorkflowRun(of)).data),
      repositoryId,
    );
    const jobs = await allPages(
      async (page) => (await rest.actions.listJobsForWorkflowRun({ ...of, ...page })).data.jobs,
    );
    return async (sql, askedAt) => {
      await upsertWorkflowRuns(sql, [run]);
      const origin = { repositoryId, installationId, receivedAt: askedAt };
      await applyJobEvents(
        sql,
        jobs.map((job) => runnerJobSnapshot(answered(job), origin)),
        'backfill',
      );
    };
  },
});
