import type { Verdict } from '../../../contracts/backfill.js';
import { announceChanges } from '../../../core/apply/hook.js';
import { publishRepairEvents } from '../../../core/deliveries/store/repair-events.js';
import { correctRun } from '../../../core/repairs/run-look-ups.js';
import { answered } from '../../../core/state/snapshots/times.js';
import {
  workflowRunSnapshot,
  type WorkflowRunSnapshot,
} from '../../../core/state/snapshots/workflow-run.js';
import { upsertWorkflowRuns } from '../../../core/state/tables/workflow-runs.js';
import { isRefusal } from '../../../platform/github/errors.js';
import { idParameter } from '../../../platform/github/parameters.js';
import { nextRunPage, PER_PAGE, type RunPage } from '../rules/run-pages.js';
import { compareRun } from '../rules/verdicts.js';
import { recordFindings } from '../store/findings.js';
import { findDeletedRuns, findRuns } from '../store/known-rows.js';
import { correctionStage, unlessGone, type Stage, type StageContext } from './stage.js';

/** In the order that a run goes through them, so that one which moves on is met in a later list. */
const UNFINISHED = ['requested', 'pending', 'waiting', 'queued', 'in_progress'] as const;

const finding = ({ repository }: StageContext, id: string, verdict: Verdict) => ({
  id,
  label: `${repository.fullName} run ${id}`,
  verdict,
});

export const loadRuns: Stage<RunPage & { list?: number }> = async (
  context,
  { list = 0, ...place },
) => {
  const status = UNFINISHED[list];
  const query = {
    status,
    per_page: PER_PAGE,
    page: place.page,
    created: place.until && `<=${place.until}`,
  };
  const bodies = await context.rest.actions
    .listWorkflowRunsForRepo({ ...context.at, ...query })
    .then(
      ({ data }) => data.workflow_runs,
      (error: unknown) => {
        // An older Enterprise Server may not know the first three.
        if (isRefusal(error, 422) && list < UNFINISHED.indexOf('queued')) return [];
        throw error;
      },
    );
  const answers = bodies.map((body) => workflowRunSnapshot(answered(body), context.repository.id));
  const unfinished = answers.filter((run) => run.status !== 'completed');
  await store(context, unfinished);
  const next =
    unfinished.length > 0 &&
    nextRunPage(
      place,
      answers.map((run) => run.github_created_at),
    );
  if (next) return { cursor: { list, ...next } };
  return list + 1 < UNFINISHED.length ? { cursor: { list: list + 1 } } : {};
};

/** It follows a listing that worked, so a 404 means that the run is gone. */
export const correctRuns = correctionStage('workflowRuns', async (context, row) => {
  const { db, rest, at, task, dryRun } = context;
  const answer = await rest.actions
    .getWorkflowRun({ ...at, run_id: idParameter(row.id) })
    .catch(unlessGone);
  if (answer)
    return store(context, [workflowRunSnapshot(answered(answer.data), context.repository.id)]);
  const { id: repositoryId, fullName: repository } = context.repository;
  const run = { ...row, repositoryId, repository, installationId: task.installationId };
  await db.transaction(async (sql) => {
    const closed = dryRun || (await correctRun(sql, run, 'vanished', context));
    await recordFindings(sql, task, 'workflowRuns', [
      finding(context, row.id, closed ? 'closed' : 'unchanged'),
    ]);
  });
});

/** The write keeps the newest version, so an event that came meanwhile wins. */
async function store(context: StageContext, answers: WorkflowRunSnapshot[]): Promise<void> {
  if (answers.length === 0) return;
  const ids = answers.map(({ id }) => id);
  await context.db.transaction(async (sql) => {
    const rows = await findRuns(sql, ids);
    const deleted = await findDeletedRuns(sql, ids);
    const findings = answers.map((run) =>
      finding(context, run.id, compareRun(rows.get(run.id), run, deleted.get(run.id)?.run_attempt)),
    );
    if (!context.dryRun) {
      const changed = answers.filter((_run, index) => findings[index]?.verdict !== 'unchanged');
      await upsertWorkflowRuns(sql, changed);
      await publishRepairEvents(
        sql,
        context.destinations,
        'run_corrected',
        changed.map(({ id }) => id).filter((id) => rows.has(id)),
      );
    }
    await recordFindings(sql, context.task, 'workflowRuns', findings);
    const correctedRuns = findings.flatMap(({ id, verdict }) =>
      verdict === 'unchanged' ? [] : id,
    );
    if (!context.dryRun) await announceChanges(sql, context.hooks, { correctedRuns });
  });
}
