import { destinationsOf, type AdminParts } from '../../core/feature.js';
import { createReconciler } from '../../core/repairs/reconciler.js';
import { sentence } from '../../core/why/explanation.js';
import { describeDuration, SECOND } from '../../platform/duration.js';
import type { Notice } from '../../platform/pages/session.js';
import { lookUpJob } from './look-ups.js';
import { applyVerdict, describeFinding } from './rules/verdict.js';
import { findWatchedJob, repairJobs } from './store/due.js';

/** A page's button waits for it. */
const MAX_WAIT_MS = 15 * SECOND;

/** Does for one job at once what its reaper would, whatever its backoff. */
export async function lookUpNow({ db, config, github }: AdminParts, id: string): Promise<Notice> {
  const job = await findWatchedJob(db, id);
  if (!job)
    return {
      isFailure: true,
      text: 'The job has finished or is claimed, so GitHub was not asked.',
    };
  const step = {
    signal: AbortSignal.timeout(MAX_WAIT_MS),
    savedProgress: undefined,
    saveProgress: () => undefined,
  };
  const reconciler = createReconciler(
    step,
    await github(),
    { concurrency: 1, batchSize: 1, timeBudget: MAX_WAIT_MS },
    'essential',
  );
  const lookUp = await lookUpJob(reconciler, job);
  if (lookUp.kind === 'deferred')
    return {
      isFailure: true,
      text: `GitHub refuses our credentials or limits them. Try again in ${describeDuration(lookUp.waitMs)}, or run \`hookwarden doctor\`.`,
    };
  if (lookUp.kind === 'unverified')
    return { isFailure: true, text: sentence(`The look-up failed: ${lookUp.reason}`) };
  await repairJobs(
    db,
    [applyVerdict(job, lookUp, config.settings.jobs, new Date()).change],
    destinationsOf(config),
  );
  return { text: sentence(describeFinding(lookUp)) };
}
