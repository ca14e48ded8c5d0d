import type { Answer, Reconciler } from '../../core/repairs/reconciler.js';
import type { Job } from '../../core/state/jobs/job.js';
import type { Fields } from '../../core/state/snapshots/fields.js';
import {
  runnerJobSnapshot,
  type RunnerJobSnapshot,
} from '../../core/state/snapshots/runner-job.js';
import { idParameter } from '../../platform/github/parameters.js';
import type { Finding } from './rules/verdict.js';

const PER_PAGE = 100;

export type DueJob = Job & {
  repository_id: string | null;
  run_id: string | null;
  repository: string | null;
  installationId: string | null;
};

export type LookUp = Finding | Extract<Answer<never>, { kind: 'deferred' }>;

function snapshotOf(body: Fields, { repository_id, installationId }: DueJob): RunnerJobSnapshot {
  return runnerJobSnapshot(body, {
    repositoryId: repository_id,
    installationId,
    receivedAt: new Date(),
  });
}

export function failedLookUp(answer: Exclude<Answer<unknown>, { kind: 'answered' }>): LookUp {
  return answer.kind === 'deferred' ? answer : { kind: 'unverified', reason: answer.reason };
}

export async function lookUpJob(reconciler: Reconciler, job: DueJob): Promise<LookUp> {
  const answer = await reconciler.request(job, async ({ rest }, repository) => {
    const { data } = await rest.actions.getJobForWorkflowRun({
      ...repository,
      job_id: idParameter(job.id),
    });
    return snapshotOf(data, job);
  });
  if (answer.kind === 'answered') return { kind: 'found', job: answer.value };
  if (answer.kind === 'deferred' || answer.status !== 404) return failedLookUp(answer);
  const listing = await reconciler.canListRuns(job);
  return listing.kind === 'answered' ? { kind: 'gone' } : failedLookUp(listing);
}

/**
 * Lists the run that these jobs share, with all its attempts. It stops early if asking for the jobs
 * that are still missing would cost less than the pages that are left.
 */
export function listRunJobs(
  reconciler: Reconciler,
  runId: string,
  jobs: [DueJob, ...DueJob[]],
): Promise<Answer<Map<string, RunnerJobSnapshot>>> {
  return reconciler.request(jobs[0], async ({ rest }, repository) => {
    const listed = new Map<string, RunnerJobSnapshot>();
    for (let page = 1; ; page++) {
      const query = {
        ...repository,
        run_id: idParameter(runId),
        filter: 'all',
        per_page: PER_PAGE,
        page,
      } as const;
      const { data } = await rest.actions.listJobsForWorkflowRun(query);
      for (const snapshot of data.jobs.map((body) => snapshotOf(body, jobs[0])))
        listed.set(snapshot.id, snapshot);
      const pagesLeft = Math.ceil(data.total_count / PER_PAGE) - page;
      const missing = jobs.filter(({ id }) => !listed.has(id)).length;
      // Three pages hold the largest matrix, and are worth reading for jobs that we never heard of.
      if (pagesLeft <= 0 || data.jobs.length === 0 || pagesLeft > missing + 2) return listed;
    }
  });
}
