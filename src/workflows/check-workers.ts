import { proxyActivities } from '@temporalio/workflow';
import type { SupervisorActivities } from '../runtime/supervision/activities.js';

const { answerCheck } = proxyActivities<SupervisorActivities>({
  startToCloseTimeout: '3s',
  retry: { maximumAttempts: 1 },
});

/** A worker holds up to 10 polls open, and Temporal serves open polls in turn. */
const TASKS_PER_WORKER = 20;
const TASKS_AT_ONCE = 10;

/**
 * True if no worker of the first release takes tasks. Temporal lists a worker for minutes after it
 * has gone, so this sends enough tasks to reach every live one, of a type that the release lacks.
 */
export async function checkWorkers(workers: number): Promise<boolean> {
  for (let sent = 0; sent < workers * TASKS_PER_WORKER; sent += TASKS_AT_ONCE) {
    const answers = await Promise.allSettled(
      Array.from({ length: TASKS_AT_ONCE }, () => answerCheck()),
    );
    if (answers.some(({ status }) => status === 'rejected')) return false;
  }
  return true;
}
