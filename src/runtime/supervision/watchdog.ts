import pMap from 'p-map';
import { pause, withDeadline } from '../../platform/deadline.js';
import { SECOND } from '../../platform/duration.js';
import { WATCHDOG_TASK } from '../health/report.js';
import { signalLoopIfRunning } from '../loops/client.js';
import { RETRY_NOW_SIGNAL } from '../loops/contract.js';
import { describeWorkflow } from '../loops/inspect.js';
import { listRunning } from '../loops/list.js';
import type { RunningWorkflow } from '../loops/memo.js';
import { interruptRuns, listOpenRuns } from '../runs/store.js';
import type { Services } from '../services.js';
import { findReplayError, startTakeover } from '../upgrades/takeover.js';

const INTERVAL_MS = 5 * SECOND;
const UPGRADE_INTERVAL_MS = 2 * SECOND;
/** Long lists cost more, so each workflow adds to the interval, up to this many. */
const MS_PER_WORKFLOW = 20;
const MAX_WORKFLOWS_COUNTED = 400;
const PROBE_MS = 3 * SECOND;
const CALLS_AT_ONCE = 10;

/**
 * Does for the workflows what they cannot do for themselves, from a plain timer in every worker
 * process. Each part is safe to run in several processes at once.
 */
export async function runWatchdog(
  services: Services,
  buildId: string,
  signal: AbortSignal,
): Promise<void> {
  const failures = services.failures.counter(WATCHDOG_TASK);
  const takeoverFailures = services.failures.counter(WATCHDOG_TASK);
  let wasDown = false;

  async function checkWorkflows(): Promise<number> {
    const running = await listRunning(services.temporal());
    const others = running.filter(({ buildIds }) => buildIds.some((build) => build !== buildId));
    const [isUp] = await Promise.all([
      servicesAreUp(services),
      // It fails while PostgreSQL is down, which is when the rest must go on.
      takeoverFailures.watch(takeOver(services, others, signal)),
    ]);
    if (isUp && wasDown) await endBackoffs(services, running);
    if (!isUp && !wasDown)
      services.log.info('waiting for a service, to end the backoffs at its return');
    wasDown = !isUp;
    if (isUp) await closeInterruptedRuns(services, running);
    return (
      (others.length > 0 ? UPGRADE_INTERVAL_MS : INTERVAL_MS) +
      Math.min(running.length, MAX_WORKFLOWS_COUNTED) * MS_PER_WORKFLOW
    );
  }

  while (!signal.aborted) {
    await pause((await failures.watch(checkWorkflows())) ?? INTERVAL_MS, signal);
  }
}

/**
 * Only for workflows that other code has run. One whose task fails under the code that wrote its
 * history has a bug, which starting it over would hide and not fix.
 */
async function takeOver(services: Services, workflows: RunningWorkflow[], signal: AbortSignal) {
  const temporal = services.temporal();
  const isPerRepository = ({ workflowId }: RunningWorkflow) => Number(workflowId.includes('/'));
  await pMap(
    workflows.toSorted((a, b) => isPerRepository(a) - isPerRepository(b)),
    async (workflow) => {
      const cause = signal.aborted ? undefined : await findReplayError(temporal, workflow);
      if (cause === undefined || !(await startTakeover(services.db, temporal, workflow))) return;
      services.log.warn(
        { workflow_id: workflow.workflowId, cause },
        'a workflow that other code began cannot be replayed, so it is taken over with its state',
      );
    },
    { concurrency: CALLS_AT_ONCE, stopOnError: false },
  );
}

function servicesAreUp({ db, publisher }: Services): Promise<boolean> {
  const probes = Promise.all([db.query('SELECT'), publisher.check()]);
  return withDeadline(probes, PROBE_MS, 'A service').then(
    () => true,
    () => false,
  );
}

/** After a long outage the backoffs are long, and there is no reason to wait for them. */
async function endBackoffs({ temporal }: Services, running: RunningWorkflow[]) {
  await pMap(
    running.filter(({ memo }) => memo?.state === 'backing-off'),
    ({ workflowId }) => signalLoopIfRunning(temporal(), workflowId, RETRY_NOW_SIGNAL),
    { concurrency: CALLS_AT_ONCE },
  );
}

/** A run is cut off if the execution that began it has ended, or Temporal has lost it. */
async function closeInterruptedRuns({ db, temporal, log }: Services, running: RunningWorkflow[]) {
  const startedAt = new Map(running.map((workflow) => [workflow.workflowId, workflow.startedAt]));
  const holds = (executionStart: Date | undefined, runStart: Date) =>
    executionStart !== undefined && executionStart <= runStart;
  const interrupted = [];
  for (const run of await listOpenRuns(db)) {
    if (holds(startedAt.get(run.workflowId), run.startedAt)) continue;
    // The list may lag behind.
    const description = await describeWorkflow(temporal(), run.workflowId);
    if (!holds(description.kind === 'running' ? description.startedAt : undefined, run.startedAt))
      interrupted.push(run);
  }
  if (interrupted.length === 0) return;
  await interruptRuns(db, interrupted);
  log.warn(
    { run_ids: interrupted.map(({ runId }) => runId) },
    'runs were cut off, and are closed as interrupted',
  );
}
