import { reconcileFields, worstReconcileMs } from '../core/repairs/reconciler.js';
import { reapJobs } from '../features/runner-jobs/reaper.js';
import { JOB_VERDICTS } from '../features/runner-jobs/rules/verdict.js';
import { countJobs } from '../features/runner-jobs/store/due.js';
import { loopFields, section } from '../platform/settings/fields.js';
import { defineWorker, type StepsOf } from '../runtime/define-worker.js';

const REPAIRS = [
  ...JOB_VERDICTS.filter((verdict) => verdict !== 'left' && verdict !== 'second_look'),
  'added',
];

export function defineJobReaper<const Name extends string>(
  name: Name,
  kind: 'queued' | 'running',
  sleep: string,
) {
  return defineWorker({
    name,
    summary: `asks GitHub about jobs that have been ${kind} for long`,
    settings: section({ ...loopFields(sleep), ...reconcileFields(16) }),
    hasDryRun: true,
    backlog: (sql) => countJobs(sql, kind),
    repairs: (event) =>
      Object.fromEntries(REPAIRS.map((verdict) => [`job_${verdict}`, event[verdict]])),
    worstCycleMs: worstReconcileMs,
    createSteps: (services, settings) => ({
      reapJobs: (step) => reapJobs(step, services, settings, kind),
    }),
  });
}

export type JobReaperSteps = StepsOf<ReturnType<typeof defineJobReaper>>;
