import {
  CancellationScope,
  CancelledFailure,
  makeContinueAsNewFunc,
  proxyActivities,
  setDefaultSignalHandler,
} from '@temporalio/workflow';
import { HEARTBEAT_TIMEOUT_MS } from '../runtime/runs/run.js';
import type { SupervisorActivities } from '../runtime/supervision/activities.js';
import type { SignalEvent, Successor } from '../runtime/upgrades/successor.js';

const { readSuccessor } = proxyActivities<SupervisorActivities>({
  startToCloseTimeout: HEARTBEAT_TIMEOUT_MS,
  retry: { initialInterval: '500ms', maximumInterval: '5s' },
});

/**
 * Replaces an execution that cannot be replayed, in one step and under the same id. So a signal
 * lands either in the history that this reads, or here, and a crash leaves nothing half done.
 */
export async function takeOver({ runId }: { runId: string }): Promise<void> {
  const signals: SignalEvent[] = [];
  setDefaultSignalHandler(
    (name, argument) => void signals.push({ kind: 'signal', name, argument }),
  );

  let successor: Successor;
  let included: number;
  do {
    included = signals.length;
    successor = await CancellationScope.nonCancellable(() => readSuccessor(runId, [...signals]));
  } while (included < signals.length);

  if (CancellationScope.current().consideredCancelled) throw new CancelledFailure('Cancelled');
  if (successor) await makeContinueAsNewFunc({ workflowType: successor.type })(successor.input);
}
