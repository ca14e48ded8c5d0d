import { backlogOf } from '../core/deliveries/store/backlogs.js';
import { repairJobs } from '../core/state/jobs/changes.js';
import { moveJob } from '../core/state/jobs/job.js';
import { selectDueJobs } from '../features/runner-jobs/store/due.js';
import { MINUTE } from '../platform/duration.js';
import { count, duration, loopFields, section } from '../platform/settings/fields.js';
import { defineWorker, type StepsOf } from '../runtime/define-worker.js';
import { recordVerdicts } from '../runtime/runs/verdicts.js';
import type { StepContext } from '../runtime/step.js';

/** Requeues jobs whose pool manager claimed them and went quiet. It asks GitHub nothing. */
export const staleClaimsWorker = defineWorker({
  name: 'stale-claims',
  summary: 'requeues jobs that were claimed and never started',
  settings: section({
    ...loopFields('1m'),
    batchSize: count(200, { max: 5000 }),
    timeBudget: duration('1m'),
  }),
  hasDryRun: true,
  backlog: backlogOf('claimedJobs'),
  repairs: ({ requeued }) => ({ claim_freed: requeued }),
  worstCycleMs: ({ timeBudget }) => timeBudget + MINUTE,
  createSteps: ({ db, config }, { batchSize, timeBudget }) => ({
    async requeueStaleClaims({ run, signal, savedProgress, saveProgress }: StepContext) {
      const counts = (savedProgress ?? { candidates: 0, requeued: 0 }) as {
        candidates: number;
        requeued: number;
      };
      const due = {
        kind: 'claimed',
        policy: config.settings.jobs,
        now: new Date(run.startedAt),
      } as const;
      const untilMs = Date.now() + timeBudget;
      let cursor: string | undefined;
      do {
        signal.throwIfAborted();
        const { items, nextCursor } = await selectDueJobs(db, due, { limit: batchSize, cursor });
        const detailOf = (runner: string | null) =>
          `${runner ?? 'its runner'} did not start it in time`;
        await recordVerdicts(
          db,
          run,
          items.map((job) => ({
            subject: `job ${job.id}`,
            verdict: 'requeued',
            detail: detailOf(job.claimed_by),
          })),
        );
        const changes = items.map((job) =>
          moveJob(
            job,
            { to: 'queued', cause: 'reaper', detail: detailOf(job.claimed_by) },
            new Date(),
          ),
        );
        counts.candidates += items.length;
        counts.requeued += run.dryRun
          ? items.length
          : (await repairJobs(db, changes, config.settings.destinations)).size;
        saveProgress(counts);
        cursor = nextCursor ?? undefined;
      } while (cursor !== undefined && Date.now() < untilMs);
      return counts;
    },
  }),
});

export type StaleClaimsSteps = StepsOf<typeof staleClaimsWorker>;
