import { z } from 'zod';
import type { AdminParts } from '../../core/feature.js';
import { pause } from '../../platform/deadline.js';
import { SECOND } from '../../platform/duration.js';
import type { Site } from '../../platform/pages/site.js';
import { loopName } from '../../runtime/health/report.js';
import { loopId, WAITING_FOR_WORKER } from '../../runtime/loops/contract.js';
import { steerLoop } from '../../runtime/loops/steering.js';
import { startRun } from '../../runtime/runs/one-off.js';
import { findLoop } from '../workers.js';

const SETTLE_MS = 2 * SECOND;

const SIGNALS = {
  trigger: ['runNow', 'was told to run now'],
  pause: ['pause', 'was told to pause. A cycle that is under way ends first'],
  resume: ['resume', 'was told to resume'],
} as const;

const input = z.object({
  name: z.string(),
  action: z.enum(['run', 'trigger', 'pause', 'resume']),
  repository: z.string().optional(),
});

export function steeringActions(site: Site, { temporal, monitor, log }: AdminParts): void {
  async function readLoopState(id: string): Promise<string> {
    const loop = (await monitor.report()).workers.find(({ workflowId }) => workflowId === id);
    return JSON.stringify([loop?.state, loop?.lastCycleAt]);
  }

  site.action('/workers/:name/:action', input, async ({ name, action, repository }) => {
    const target = findLoop(name, repository);
    const subject = loopName(target);
    log.info({ ...target, action }, 'a worker is steered from the dashboard');
    if (action === 'run') {
      await startRun(temporal, target, {});
      return `One run of ${subject} was started outside its loop. The worker's page lists its runs.`;
    }
    const workflowId = loopId(target.worker, target.repository);
    const [signal, words] = SIGNALS[action];
    const before = await readLoopState(workflowId);
    if (!(await steerLoop(temporal, target, signal)).taken)
      return `${subject} ${WAITING_FOR_WORKER}`;
    // Without this wait, the next page would still offer the button that was just pressed.
    const limit = AbortSignal.timeout(SETTLE_MS);
    while (!limit.aborted && (await readLoopState(workflowId)) === before) await pause(100);
    return `${subject} ${words}.`;
  });
}
