import pMap from 'p-map';
import { destinationsOf, hooksOf } from '../../core/feature.js';
import { backoffMs, type Backoff } from '../../platform/backoff.js';
import { SECOND } from '../../platform/duration.js';
import { ClassedError, classifyError, isOutage } from '../../platform/errors.js';
import { isRefusal, RateLimitedError } from '../../platform/github/errors.js';
import { parseRepositoryName } from '../../platform/github/repository-name.js';
import type { Services } from '../../runtime/services.js';
import type { AdvanceResult, Backfill } from './rules/contract.js';
import { runStep, type BackfillContext } from './stages/steps.js';
import { summarizeBackfill } from './store/findings.js';
import {
  findDueTasks,
  findNextWait,
  planTasks,
  saveTask,
  type Task,
  type TaskChange,
} from './store/tasks.js';

/** No step starts after this, so that a task whose wait is over is soon picked up. */
const TIME_BUDGET_MS = 15 * SECOND;
const TASKS_AT_A_TIME = 4;
const TASKS_PER_CALL = 500;
const TRIES_PER_STEP = 5;

/** Works on whatever is due, and says how long it is until more is. All progress is in the tasks' rows. */
export async function advanceBackfill(
  { db, github, config, log }: Services,
  backfill: Backfill,
  signal: AbortSignal,
): Promise<AdvanceResult> {
  if (!github) {
    throw new ClassedError(
      'permanent',
      'The worker process has no GitHub credentials. Give it GITHUB_APP_ID with its key, or GITHUB_TOKEN.',
    );
  }
  if (
    backfill.repository !== null &&
    parseRepositoryName(backfill.repository) !== backfill.repository.toLowerCase()
  )
    throw new ClassedError('permanent', 'The repository must be owner/name.');
  const { repositories, backoff } = config.settings;
  const context: BackfillContext = {
    db,
    github,
    signal,
    destinations: destinationsOf(config),
    hooks: hooksOf(config),
    dryRun: backfill.dryRun,
  };
  const untilMs = Date.now() + TIME_BUDGET_MS;

  async function workOn(first: Task): Promise<void> {
    for (let task: Task | undefined = first; task && task.progress < 1 && Date.now() < untilMs;) {
      const before: Task = task;
      const change = await runStep(context, before).catch((error: unknown) => {
        signal.throwIfAborted();
        return afterFailure(before, error, backoff);
      });
      // If the failure was PostgreSQL's, this throws too, and the workflow waits for it.
      task = await saveTask(db, before, change);
      if (change.problem)
        log.warn(
          { subject: before.subject, reason: change.problem },
          'a backfill had to leave something out',
        );
      if (change.wait) return;
    }
  }

  await planTasks(db, backfill, repositories, github.kind === 'app');
  await pMap(await findDueTasks(db, backfill.id, TASKS_PER_CALL), workOn, {
    concurrency: TASKS_AT_A_TIME,
    signal,
  });
  const next = await findNextWait(db, backfill.id);
  if (next) return { done: false, ...next };
  const { problems, ...summary } = await summarizeBackfill(db, backfill.id);
  if (summary.repositories.total === 0 && problems.length === 0) {
    throw new ClassedError(
      'permanent',
      'No repository is known. Name one, list some under `repositories`, or install the App on some.',
    );
  }
  log.info(
    { backfill_id: backfill.id, dry_run: backfill.dryRun, ...summary },
    'a backfill has finished',
  );
  return { done: true };
}

function afterFailure(task: Task, error: unknown, backoff: Backoff): TaskChange {
  const { errorClass, message, retryAfterMs } = classifyError(error);
  if (error instanceof RateLimitedError)
    return {
      failuresInARow: task.failuresInARow,
      wait: { ms: error.retryAfterMs, because: message },
    };
  const count = task.failuresInARow + 1;
  if (isOutage(errorClass) && count < TRIES_PER_STEP)
    return {
      failuresInARow: count,
      wait: { ms: backoffMs(backoff, { errorClass, count }, retryAfterMs), because: message },
    };
  const fix = isRefusal(error)
    ? 'Check that it exists, and that the credentials may read it.'
    : 'Run the backfill again for the rest.';
  return { progress: 1, problem: `${message}. ${fix}` };
}
