import { activityInfo, heartbeat } from '@temporalio/activity';
import { MINUTE } from '../../platform/duration.js';
import { settingsOf } from '../config.js';
import { keepLoopRunning, signalLoopIfRunning } from '../loops/client.js';
import {
  loopId,
  SUPERVISOR,
  TAKE_OVER,
  workflowType,
  type PlannedLoop,
  type PlannedPreflight,
} from '../loops/contract.js';
import { listRunningLoopIds } from '../loops/list.js';
import { isPlanned, loopTiming, planLoops, type Registry } from '../plan.js';
import type { Services } from '../services.js';
import { supervise } from '../step.js';
import { readHistory } from '../upgrades/history.js';
import {
  loopSuccessor,
  restartedSuccessor,
  supervisorSuccessor,
  type HistoryEvent,
  type Successor,
} from '../upgrades/successor.js';

/** Enough for thousands of repositories at GitHub's pace. */
const PREFLIGHT_LIMIT_MS = 10 * MINUTE;

export type SupervisorActivities = ReturnType<typeof createSupervisorActivities>;

export function createSupervisorActivities(services: Services, registry: Registry) {
  const temporal = services.temporal();

  async function readSuccessor(runId: string, later: HistoryEvent[]): Promise<Successor> {
    const workflowId = activityInfo().workflowExecution?.workflowId ?? '';
    const history = await readHistory(temporal, workflowId, runId);
    // A worker of the other build got that far first, so the takeover has ended the next execution.
    if (history.continuedAs) return readSuccessor(history.continuedAs, later);
    history.events.push(...later);
    if (history.type === TAKE_OVER)
      return readSuccessor((history.input as { runId: string }).runId, history.events);
    if (history.type === SUPERVISOR) return supervisorSuccessor(history);
    const worker = registry.workers.find(({ name }) => workflowType(name) === history.type);
    if (!worker) return restartedSuccessor(history);
    const { config } = services;
    const settings = { ...loopTiming(worker, config), backoff: config.settings.backoff };
    return loopSuccessor(history, settings, Date.now());
  }

  return {
    readSuccessor,
    readPlan: () => Promise.resolve(planLoops(registry, services.config)),

    preflight: ({ name, repositories }: PlannedPreflight) => {
      const preflight = registry.preflights.find((candidate) => candidate.name === name);
      if (!preflight) throw new Error(`This process has no preflight named ${name}.`);
      return supervise(PREFLIGHT_LIMIT_MS, ({ signal }) =>
        preflight.check(services, repositories ?? [], signal),
      );
    },

    startLoops: async (loops: PlannedLoop[]) => {
      // A retry resumes where it stopped. Otherwise, with a busy Temporal, it might never finish.
      let started = Number(activityInfo().heartbeatDetails ?? 0);
      for (const loop of loops.slice(started)) {
        await keepLoopRunning(temporal, loop);
        heartbeat(++started);
      }
    },

    stopOtherLoops: async (keep: string[]) => {
      // Temporal's list lags a little behind, so the ids that can be known are added to it.
      const known = registry.workers.map(({ name }) => loopId(name));
      for (const id of new Set([...known, ...(await listRunningLoopIds(temporal))])) {
        if (!keep.includes(id)) await signalLoopIfRunning(temporal, id, 'stop');
        heartbeat();
      }
      for (const worker of registry.workers.filter((other) => !isPlanned(other, services.config))) {
        // Not awaited: no loop depends on it, and the next start tries again.
        worker
          .whenUnplanned?.(services, settingsOf(services.config, worker))
          .catch((err: unknown) => {
            services.log.warn({ worker: worker.name, err }, 'what it left behind was not cleared');
          });
      }
    },
  };
}
