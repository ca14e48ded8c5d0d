import { destinationsOf, hooksOf } from '../../core/feature.js';
import {
  createReconciler,
  type Answer,
  type Reconciler,
  type ReconcileResult,
} from '../../core/repairs/reconciler.js';
import { correctRun, type StoredRun } from '../../core/repairs/run-look-ups.js';
import { workflowRunSnapshot } from '../../core/state/snapshots/workflow-run.js';
import { HOUR } from '../../platform/duration.js';
import { idParameter } from '../../platform/github/parameters.js';
import { recordVerdicts } from '../../runtime/runs/verdicts.js';
import type { Services } from '../../runtime/services.js';
import type { StepContext } from '../../runtime/step.js';
import { getRun } from './check-runs.js';
import { rerunVerdict, type RerunFacts, type RerunVerdict } from './rules/rerun.js';
import type { MaintenanceSettings } from './settings.js';
import {
  claimRerun,
  countEligibleRuns,
  recordRerunOutcome,
  recordRerunVerdict,
  selectCancelledRuns,
  selectLaterRuns,
  withdrawRerun,
} from './store.js';

const RECHECK_MS = HOUR;

/** Re-requests the cancelled runs that pass every guard, or only reports them. */
export async function rerequestCancelledRuns(
  step: StepContext,
  { db, github, config }: Services,
  settings: MaintenanceSettings,
): Promise<ReconcileResult> {
  // One at a time: writes go a second apart, and a guard must be fresh when its write leaves.
  const reconciler = createReconciler(step, github, { ...settings, concurrency: 1 });

  async function checkGuards(run: StoredRun): Promise<Answer<RerunVerdict>> {
    const answer = await getRun(reconciler, run);
    if (answer.kind !== 'answered') return answer;
    const snapshot = answer.value;
    if (!step.run.dryRun) {
      const corrected = await db.transaction((sql) =>
        correctRun(sql, run, snapshot, {
          destinations: destinationsOf(config),
          hooks: hooksOf(config),
        }),
      );
      if (corrected) reconciler.increment('corrected');
    }
    const isFork = ({ head_repository_id: head }: Pick<typeof snapshot, 'head_repository_id'>) =>
      head !== null && head !== run.repositoryId;
    const facts: RerunFacts = { run: snapshot, fromFork: isFork(snapshot) };
    const verdict = () =>
      rerunVerdict(facts, {
        attempt: run.runAttempt,
        maxAgeMs: settings.maxRerunAge,
        nowMs: Date.now(),
      });
    const { workflow_id: workflow, head_branch: branch } = snapshot;

    if (verdict() !== 'unverified' || workflow === null || branch === null)
      return { kind: 'answered', value: verdict() };

    const listing = await reconciler.request(run, async ({ rest }, repository) => {
      const query = { ...repository, workflow_id: workflow, branch, per_page: 100 };
      const { data } = await rest.actions.listWorkflowRuns(query);
      const listed = data.workflow_runs.map((sibling) => workflowRunSnapshot(sibling, null));
      // The list goes by the branch's name, which a fork's branch may share.
      facts.siblings = listed.filter((sibling) => !isFork(sibling));
      if (verdict() === 'unverified')
        facts.branchHead = (await rest.repos.getBranch({ ...repository, branch })).data.commit.sha;
      return listed.map(({ id }) => id);
    });
    if (listing.kind !== 'answered') return listing;
    // The list can lag behind the events.
    facts.siblings?.push(...(await selectLaterRuns(db, snapshot, listing.value)));
    return { kind: 'answered', value: verdict() };
  }

  async function handle(run: StoredRun) {
    const answer = await checkGuards(run);
    if (answer.kind === 'deferred') {
      reconciler.increment('deferred');
      return;
    }
    const verdict = answer.kind === 'answered' ? answer.value : 'unverified';
    if (step.run.dryRun) {
      if (verdict === 'eligible') reconciler.increment('eligible');
      return recordVerdicts(db, step.run, [{ subject: `cancelled run ${run.id}`, verdict }]);
    }
    const mayChange = verdict === 'eligible' || verdict === 'unverified';
    await recordRerunVerdict(db, run, verdict, mayChange ? RECHECK_MS : null);
    if (verdict !== 'eligible') return;
    if (settings.rerunCancelled) return send(step, db, reconciler, run);
    step.log.info(
      { workflow_run_id: run.id, repository: run.repository },
      'a cancelled run would be re-requested with rerunCancelled: true',
    );
  }

  const result = await reconciler.forEachRow(
    (page) => selectCancelledRuns(db, settings, page),
    handle,
  );
  if (!settings.rerunCancelled && !step.run.dryRun)
    result.counts.eligible = await countEligibleRuns(db, settings);
  return result;
}

/** At most once. If the answer is lost, the request is not repeated, since it may have worked. */
async function send(step: StepContext, db: Services['db'], reconciler: Reconciler, run: StoredRun) {
  if (!(await claimRerun(db, run, step.run.runId))) return;
  const answer = await reconciler.request(run, async ({ rest }, repository) => {
    const { status } = await rest.actions.reRunWorkflow({
      ...repository,
      run_id: idParameter(run.id),
    });
    return status as number;
  });
  if (answer.kind === 'deferred') {
    reconciler.increment('deferred');
    return withdrawRerun(db, run);
  }
  const fields = { workflow_run_id: run.id, repository: run.repository };
  if (answer.kind === 'answered' && answer.value === 201) {
    reconciler.increment('rerequested');
    step.log.info(fields, 'a cancelled run was re-requested');
    return recordRerunOutcome(db, run, 'accepted', null);
  }
  const reason =
    answer.kind === 'failed' ? answer.reason : `GitHub answered ${answer.value}, not 201`;
  reconciler.increment('failed');
  step.log.warn({ ...fields, reason }, 'a re-request failed, and is not sent again');
  return recordRerunOutcome(
    db,
    run,
    answer.kind === 'failed' && answer.status ? 'refused' : 'unknown',
    reason,
  );
}
