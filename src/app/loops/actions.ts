import { z } from 'zod';
import type { AdminParts } from '../../core/feature.js';
import { pause, withDeadline } from '../../platform/deadline.js';
import { SECOND } from '../../platform/duration.js';
import type { Site } from '../../platform/pages/site.js';
import { loopName } from '../../runtime/health/report.js';
import { signalLoopIfRunning, type LoopTarget } from '../../runtime/loops/client.js';
import { loopId, WAITING_FOR_WORKER } from '../../runtime/loops/contract.js';
import { describeWorkflow, inspect } from '../../runtime/loops/inspect.js';
import { memoOf, type LoopMemo } from '../../runtime/loops/memo.js';
import { steerLoop } from '../../runtime/loops/steering.js';
import { oneOffId, startRun } from '../../runtime/runs/one-off.js';
import { listOneOffRuns, listRuns } from '../../runtime/runs/store.js';
import { findLoop, findWorker } from '../workers.js';

const SETTLE_MS = 2 * SECOND;

const REQUESTS = {
  trigger: ['runNow', 'was told to run now'],
  pause: ['pause', 'was told to pause. A cycle that is under way ends first'],
  resume: ['resume', 'was told to resume'],
  start: ['start', 'was started'],
} as const;

const input = z.object({
  name: z.string(),
  action: z.enum(['run', 'trigger', 'pause', 'resume', 'start']),
  repository: z.string().optional(),
});

/** Without this wait, the next page would still offer the button that was just pressed. */
async function untilChanged(read: () => Promise<string>, before: string): Promise<void> {
  const limit = AbortSignal.timeout(SETTLE_MS);
  while (!limit.aborted && (await read()) === before) await pause(100);
}

export function steeringActions(site: Site, { db, temporal, monitor, log }: AdminParts): void {
  // The loops can be steered while PostgreSQL is down.
  const orNone = <Row>(reading: Promise<Row[]>) =>
    withDeadline(reading, SECOND, 'PostgreSQL').catch(() => []);

  /** It changes when a run of the worker begins or ends. */
  async function readRuns(worker: string): Promise<string> {
    const runs = await orNone(listRuns(db, worker, { limit: 5 }).then(({ items }) => items));
    return JSON.stringify(runs.map(({ runId, outcome }) => [runId, outcome]));
  }

  async function steer(target: LoopTarget, action: keyof typeof REQUESTS): Promise<string> {
    const id = loopId(target.worker, target.repository);
    const readState = async () => {
      const loop = (await monitor.report()).workers.find(({ workflowId }) => workflowId === id);
      return JSON.stringify([loop?.state, loop?.lastCycleAt]);
    };
    const [request, words] = REQUESTS[action];
    const before = await readState();
    if (!(await steerLoop(temporal, target, request)).taken)
      return `${loopName(target)} ${WAITING_FOR_WORKER}`;
    await untilChanged(readState, before);
    return `${loopName(target)} ${words}.`;
  }

  /** By the state as it is now, since the page may be old. It never starts a second run beside one. */
  async function run(target: LoopTarget): Promise<string> {
    const { worker, repository } = target;
    const subject = loopName(target);
    const loop = await describeWorkflow<LoopMemo>(temporal, loopId(worker, repository));
    const oneOffs = await orNone(listOneOffRuns(db, worker));
    if (memoOf(loop)?.state === 'running' || oneOffs.some((run) => run.repository === repository))
      return `${subject} is running already, so nothing was started.`;
    if (loop.kind === 'running') return steer(target, 'trigger');
    const before = await readRuns(worker);
    const { workflowId } = await startRun(temporal, target, {});
    const reply = await inspect(temporal, workflowId);
    if ('noAnswer' in reply && reply.noAnswer.state === 'no-worker')
      return `${subject} ${WAITING_FOR_WORKER}`;
    await untilChanged(() => readRuns(worker), before);
    return `One run of ${subject} was started outside its loop. The worker's page lists its runs.`;
  }

  site.action('/workers/:name/:action', input, ({ name, action, repository }) => {
    const target = findLoop(name, repository);
    log.info({ ...target, action }, 'a worker is steered from the dashboard');
    return action === 'run' || action === 'trigger' ? run(target) : steer(target, action);
  });

  site.action(
    '/workers/:name/runs/:runId/stop',
    z.object({ name: z.string(), runId: z.uuid() }),
    async ({ name, runId }) => {
      const worker = findWorker(name).name;
      log.info({ worker, run_id: runId }, 'a run is stopped from the dashboard');
      const before = await readRuns(worker);
      if (!(await signalLoopIfRunning(temporal, oneOffId(worker, runId), 'stop')))
        return `That run of ${worker} has ended already.`;
      await untilChanged(() => readRuns(worker), before);
      return `The run of ${worker} was told to stop.`;
    },
  );
}
