import type { JobReaperSteps } from '../activities/job-reaper.js';
import { JOB_VERDICTS } from '../features/runner-jobs/rules/verdict.js';
import { loop } from './loop.js';

const COUNTS = [
  'candidates',
  'github_calls',
  ...JOB_VERDICTS,
  'deferred',
  'overtaken',
  'unverified',
  'added',
];

export function jobReaper(worker: string) {
  return loop<JobReaperSteps>(worker, async ({ steps, fail }) => {
    const { counts, failure } = await steps.reapJobs();
    fail(failure);
    return {
      event: worker.replaceAll('-', '_'),
      ...Object.fromEntries(COUNTS.map((name) => [name, counts[name] ?? 0])),
    };
  });
}
