import {
  DefaultLogger,
  NativeConnection,
  Runtime,
  Worker,
  type WorkerOptions,
} from '@temporalio/worker';
import { whenAborted } from '../../platform/deadline.js';
import { ClassedError } from '../../platform/errors.js';
import type { Logger } from '../../platform/log.js';
import { packagePath } from '../../platform/package.js';
import type { TemporalOptions } from '../../platform/temporal/options.js';
import { repositoryTaskQueue } from '../loops/contract.js';
import { FEWER_ACTIONS } from '../settings.js';

const WORKFLOW_BUNDLE = packagePath('dist/workflow-bundle.js');

let runtimeInstalled = false;

/** Sends the SDK's logs through ours, and leaves the process's signals to us. */
function installRuntime(log: Logger) {
  if (runtimeInstalled) return;
  runtimeInstalled = true;
  const logger = new DefaultLogger('TRACE', ({ level, message, meta }) => {
    // The SDK's INFO lines only describe its own state. The task token is a credential.
    // It also warns of each worker that has only activities, which ours have on purpose.
    const warns = level === 'WARN' && !message.startsWith('No workflows registered');
    const ours = warns ? 'warn' : level === 'ERROR' ? 'error' : 'debug';
    log[ours](
      { ...meta, taskToken: undefined, error: undefined, err: meta?.error as unknown },
      message,
    );
  });
  Runtime.install({
    shutdownSignals: [],
    telemetryOptions: { logging: { filter: { core: 'ERROR', other: 'ERROR' }, forward: {} } },
    logger,
  });
}

/** Starts to take workflow and activity tasks. `stopped` settles after the signal, or a fatal error. */
export async function startPolling(
  { namespace, taskQueue, ...target }: TemporalOptions,
  { activities, sinks }: Pick<WorkerOptions, 'activities' | 'sinks'>,
  { repositoryLoops, fewerActions }: { repositoryLoops: number; fewerActions: boolean },
  log: Logger,
  signal: AbortSignal,
): Promise<{ stopped: Promise<void>; buildId: string }> {
  installRuntime(log);
  const connection = await NativeConnection.connect(target).catch((cause: unknown) => {
    throw new ClassedError('network', `Temporal at ${target.address}`, { cause });
  });
  try {
    const worker = await Worker.create({
      connection,
      namespace,
      taskQueue,
      activities,
      sinks,
      workflowBundle: { codePath: WORKFLOW_BUNDLE },
      // `stop` reaches a step with the answer to a heartbeat, and is promised within 2 s.
      maxHeartbeatThrottleInterval: fewerActions ? FEWER_ACTIONS.heartbeatMs : '400ms',
      // How long a crashed worker's workflows wait before another worker gets them.
      stickyQueueScheduleToStartTimeout: '2s',
      maxCachedWorkflows: 1000,
    });
    const all = [worker];
    if (repositoryLoops > 0) {
      const ticking = await Worker.create({
        connection,
        namespace,
        taskQueue: repositoryTaskQueue(taskQueue),
        activities,
        // Each loop holds a slot all the time. The rest are for one-off runs.
        maxConcurrentActivityTaskExecutions: repositoryLoops + 50,
        // Here `stop` is promised within 30 s.
        maxHeartbeatThrottleInterval: fewerActions ? FEWER_ACTIONS.heartbeatMs : '27s',
      });
      all.push(ticking);
    }
    const failed = new AbortController();
    const until = whenAborted(AbortSignal.any([signal, failed.signal]));
    const running = all.map((each) => each.runUntil(until).finally(() => failed.abort()));
    const stopped = Promise.allSettled(running).then(async () => {
      await connection.close();
      await Promise.all(running);
    });
    // The SDK derives it from the bundle, and Temporal records it with each workflow task.
    // eslint-disable-next-line @typescript-eslint/no-deprecated -- what replaces it needs Worker Versioning
    return { stopped, buildId: worker.options.buildId ?? '' };
  } catch (cause) {
    await connection.close();
    throw new ClassedError('network', `Temporal at ${target.address}`, { cause });
  }
}

/** Takes activities alone, from a queue of their own, until the signal. Then it cancels them. */
export async function pollActivities(
  { namespace, taskQueue, ...target }: TemporalOptions,
  options: Pick<
    WorkerOptions,
    'activities' | 'maxConcurrentActivityTaskExecutions' | 'maxHeartbeatThrottleInterval'
  >,
  log: Logger,
  signal: AbortSignal,
): Promise<void> {
  installRuntime(log);
  const connection = await NativeConnection.connect(target);
  try {
    const worker = await Worker.create({ connection, namespace, taskQueue, ...options });
    await worker.runUntil(whenAborted(signal));
  } finally {
    await connection.close();
  }
}
