import { pause, withDeadline } from '../../platform/deadline.js';
import { SECOND } from '../../platform/duration.js';
import { describeError } from '../../platform/errors.js';
import { NO_FAILURES, withFailure } from '../../platform/failure-count.js';
import type { Services } from '../services.js';
import { saveFailureCount } from './store.js';

const INTERVAL_MS = 2 * SECOND;
const PROBE_MS = 3 * SECOND;

/**
 * Reports to the servers' monitors when this worker process has no broker. The sweeps keep its cycles
 * passing meanwhile, so nothing else would show it. The report is repeated for as long as it holds,
 * and lapses if the process is gone.
 */
export async function reportBroker({ db, publisher, log }: Services, signal: AbortSignal) {
  let count = NO_FAILURES;
  let isReported = false;
  while (!signal.aborted) {
    count = await withDeadline(publisher.check(), PROBE_MS, 'RabbitMQ').then(
      () => NO_FAILURES,
      (error: unknown) => withFailure(count, describeError(error)),
    );
    // One failure may only be an idle connection that was dropped.
    const isDown = count.failures >= 2;
    try {
      // A process that reaches the broker clears no report but its own.
      if (isDown || isReported) await saveFailureCount(db, 'rabbitmq', count);
      isReported = isDown;
    } catch (err) {
      log.warn({ err }, 'the state of RabbitMQ was not saved');
    }
    await pause(INTERVAL_MS, signal);
  }
}
