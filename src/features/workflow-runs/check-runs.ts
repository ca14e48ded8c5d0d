import { destinationsOf, hooksOf } from '../../core/feature.js';
import {
  createReconciler,
  type Reconciler,
  type ReconcileResult,
} from '../../core/repairs/reconciler.js';
import {
  correctRun,
  scheduleRunLookUp,
  selectQuietRuns,
  type StoredRun,
} from '../../core/repairs/run-look-ups.js';
import { answered } from '../../core/state/snapshots/times.js';
import { workflowRunSnapshot } from '../../core/state/snapshots/workflow-run.js';
import { exponentialBackoffMs } from '../../platform/backoff.js';
import { idParameter } from '../../platform/github/parameters.js';
import { recordVerdicts } from '../../runtime/runs/verdicts.js';
import type { Services } from '../../runtime/services.js';
import type { StepContext } from '../../runtime/step.js';
import type { MaintenanceSettings } from './settings.js';

export function getRun(reconciler: Reconciler, run: StoredRun) {
  return reconciler.request(run, async (octokit, repository) => {
    const { data } = await octokit.rest.actions.getWorkflowRun({
      ...repository,
      run_id: idParameter(run.id),
    });
    return workflowRunSnapshot(answered(data), run.repositoryId);
  });
}

/** Asks GitHub about each unfinished run that has gone quiet, and records what it says. */
export function checkQuietRuns(
  step: StepContext,
  { db, github, config }: Services,
  settings: MaintenanceSettings,
): Promise<ReconcileResult> {
  const reconciler = createReconciler(step, github, settings);

  async function lookUp(run: StoredRun) {
    const answer = await getRun(reconciler, run);
    if (answer.kind !== 'failed' || answer.status !== 404) return answer;
    const listing = await reconciler.canListRuns(run);
    return listing.kind === 'answered' ? ({ kind: 'vanished' } as const) : listing;
  }

  async function check(run: StoredRun & { checkCount: number }) {
    const answer = await lookUp(run);
    reconciler.increment(answer.kind === 'vanished' ? 'answered' : answer.kind);
    if (step.run.dryRun) {
      const reported = answer.kind === 'answered' ? answer.value : undefined;
      const verdict = reported?.conclusion ?? reported?.status ?? answer.kind;
      const detail = answer.kind === 'failed' ? answer.reason : null;
      return recordVerdicts(db, step.run, [{ subject: `run ${run.id}`, verdict, detail }]);
    }
    if (answer.kind === 'deferred')
      return scheduleRunLookUp(db, run, run.checkCount, answer.waitMs);

    const checks = run.checkCount + 1;
    await scheduleRunLookUp(db, run, checks, exponentialBackoffMs(settings.lookUpBackoff, checks));
    if (answer.kind === 'failed') {
      step.log.warn(
        { workflow_run_id: run.id, reason: answer.reason },
        'a run could not be looked up',
      );
      return;
    }
    const reported = answer.kind === 'vanished' ? answer.kind : answer.value;
    const corrected = await db.transaction((sql) =>
      correctRun(sql, run, reported, {
        destinations: destinationsOf(config),
        hooks: hooksOf(config),
      }),
    );
    if (corrected) reconciler.increment('corrected');
  }

  return reconciler.forEachRow((page) => selectQuietRuns(db, settings.quietFor, page), check);
}
