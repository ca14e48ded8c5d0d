import { readFileSync } from 'node:fs';
import pMap from 'p-map';
import { packagePath } from '../../platform/package.js';
import type { Variable } from '../../platform/settings/dotenv.js';
import { parseVariables } from '../../platform/settings/variables.js';
import { openTemporal, type Temporal } from '../../platform/temporal/connection.js';
import { temporalOptions, type TemporalOptions } from '../../platform/temporal/options.js';
import { readLoop, type LoopReport, type LoopTarget } from '../../runtime/loops/client.js';
import { loopId, type LoopSignal } from '../../runtime/loops/contract.js';
import { createFinder, type WorkerEntry } from '../../runtime/loops/find.js';
import { listRunningLoopIds } from '../../runtime/loops/list.js';
import { steerLoop, type SteeringResult } from '../../runtime/loops/steering.js';
import {
  awaitRun,
  startRun,
  type RunOptions,
  type StartedRun,
} from '../../runtime/runs/one-off.js';
import type { RunResult } from '../../runtime/runs/run.js';
import { readSupervisor, type SupervisorReport } from '../../runtime/supervision/client.js';
import type { WorkerName } from '../features.js';

// The build writes this file from the list of features, which would load the server's code.
const workers = JSON.parse(readFileSync(packagePath('dist/workers.json'), 'utf8')) as WorkerEntry[];
const { findLoop } = createFinder(workers);

export interface Status {
  supervisor: Pick<SupervisorReport, 'state' | 'detail'>;
  workers: LoopReport[];
}

export interface LoopOptions {
  /** Picks one loop of a per-repository worker. */
  repository?: string;
}

/** The five calls that steer a loop resolve once it has taken the request, or no worker answers. */
export interface Loops {
  /** Starts a worker's loop. Does nothing if it is running. */
  start(worker: WorkerName, options?: LoopOptions): Promise<SteeringResult>;
  /** Cuts the sleep short. */
  trigger(worker: WorkerName, options?: LoopOptions): Promise<SteeringResult>;
  pause(worker: WorkerName, options?: LoopOptions): Promise<SteeringResult>;
  resume(worker: WorkerName, options?: LoopOptions): Promise<SteeringResult>;
  /** Ends the loop until `start`, or the next start of a worker process. */
  stop(worker: WorkerName, options?: LoopOptions): Promise<SteeringResult>;
  /** The supervisor and every loop. */
  status(): Promise<Status>;
  /** One loop. */
  status(worker: WorkerName, options?: LoopOptions): Promise<LoopReport>;
  /** Makes one run outside the loop and waits for it. A run that failed is a result, not an error. */
  run(worker: WorkerName, options?: RunOptions): Promise<RunResult>;
  /** The same, without waiting. */
  startRun(worker: WorkerName, options?: RunOptions): Promise<StartedRun>;
  close(): Promise<void>;
}

/** Reaches Temporal on first use. What `options` leaves out comes from the variables. */
export function openLoops(
  variables: Map<string, Variable>,
  options: Partial<TemporalOptions>,
): Loops {
  // A bot's `PORT` or `DATABASE_URL` may mean something else.
  const own = new Map([...variables].filter(([name]) => name.startsWith('TEMPORAL_')));
  const env = parseVariables(own, []);
  const found = temporalOptions({
    ...env,
    TEMPORAL_ADDRESS: options.address ?? env.TEMPORAL_ADDRESS,
  });
  const given = Object.entries<unknown>(options).filter(([, value]) => value !== undefined);
  return createLoops(openTemporal({ ...found, ...Object.fromEntries(given) }));
}

export function createLoops(temporal: Temporal): Loops {
  const steer =
    (request: LoopSignal | 'start') =>
    async (worker: string, options: LoopOptions = {}) =>
      steerLoop(temporal, findLoop(worker, options.repository), request);
  const begin = async (worker: string, options: RunOptions = {}) =>
    startRun(temporal, findLoop(worker, options.repository), options);

  function status(): Promise<Status>;
  function status(worker: WorkerName, options?: LoopOptions): Promise<LoopReport>;
  async function status(
    worker?: WorkerName,
    options: LoopOptions = {},
  ): Promise<Status | LoopReport> {
    if (worker !== undefined) return readLoop(temporal, findLoop(worker, options.repository));
    const running = await listRunningLoopIds(temporal);
    const targets = workers.flatMap<LoopTarget>(({ name, scope }) => {
      if (scope !== 'repository') return { worker: name, repository: null };
      const prefix = `${loopId(name)}:`;
      return running
        .filter((id) => id.startsWith(prefix))
        .map((id) => ({ worker: name, repository: id.slice(prefix.length) }));
    });
    const [{ state, detail }, loops] = await Promise.all([
      readSupervisor(temporal),
      pMap(targets, (target) => readLoop(temporal, target), { concurrency: 50 }),
    ]);
    return { supervisor: { state, detail }, workers: loops };
  }

  return {
    start: steer('start'),
    trigger: steer('runNow'),
    pause: steer('pause'),
    resume: steer('resume'),
    stop: steer('stop'),
    status,
    run: async (worker, options) => awaitRun(temporal, await begin(worker, options)),
    startRun: begin,
    close: () => temporal.close(),
  };
}
