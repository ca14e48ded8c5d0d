import { destinationsOf } from '../../core/feature.js';
import { moveJob } from '../../core/state/jobs/job.js';
import type { Verdict } from '../../runtime/runs/run.js';
import { recordVerdicts } from '../../runtime/runs/verdicts.js';
import type { Services } from '../../runtime/services.js';
import type { StepContext } from '../../runtime/step.js';
import { repairJobs, selectDueJobs } from './store/due.js';

/** Requeues the jobs whose claim has timed out, a batch at a time, until they or the time run out. */
export async function requeueStaleClaims(
  { run, signal, savedProgress, saveProgress }: StepContext,
  { db, config }: Services,
  { batchSize, timeBudget }: { batchSize: number; timeBudget: number },
) {
  const policy = config.settings.jobs;
  const counts = { candidates: 0, requeued: 0, ...(savedProgress as object | undefined) };
  const due = { kind: 'claimed', policy, now: new Date(run.startedAt) } as const;
  const untilMs = Date.now() + timeBudget;
  let cursor: string | undefined;
  do {
    signal.throwIfAborted();
    const { items, nextCursor } = await selectDueJobs(db, due, { limit: batchSize, cursor });
    const verdicts: Verdict[] = [];
    const changes = items.map((job) => {
      const detail = `${job.claimed_by ?? 'its runner'} did not start it in time`;
      verdicts.push({ subject: `job ${job.id}`, verdict: 'requeued', detail });
      return moveJob(job, { to: 'queued', cause: 'reaper', detail }, new Date());
    });
    await recordVerdicts(db, run, verdicts);
    counts.candidates += items.length;
    counts.requeued += run.dryRun
      ? items.length
      : (await repairJobs(db, changes, destinationsOf(config))).size;
    saveProgress(counts);
    cursor = nextCursor ?? undefined;
  } while (cursor !== undefined && Date.now() < untilMs);
  return counts;
}
