import { describeError } from '../../platform/errors.js';
import { NO_FAILURES, withFailure, type FailureCount } from '../../platform/failure-count.js';
import type { Logger } from '../../platform/log.js';
import { REPEATED_FAILURES, type BackgroundTask, type FailureCounts } from './report.js';

export type Failures = ReturnType<typeof trackFailures>;

/** Counts the failures of the work that a process does outside any loop, for health to show. */
export function trackFailures(log: Logger) {
  const counters: { task: BackgroundTask; count: FailureCount }[] = [];
  return {
    /** Each step of a task needs its own counter, so that a success cannot hide another's failures. */
    counter(task: BackgroundTask) {
      const counter = { task, count: NO_FAILURES };
      counters.push(counter);
      return {
        /** Counts a failure of the work, or resets the count. After a failure it returns undefined. */
        async watch<T>(work: Promise<T>) {
          try {
            const result = await work;
            if (counter.count.failures >= REPEATED_FAILURES) log.info(`${task.title} works again`);
            counter.count = NO_FAILURES;
            return result;
          } catch (err) {
            counter.count = withFailure(counter.count, describeError(err));
            const level = counter.count.failures === REPEATED_FAILURES ? 'warn' : 'debug';
            log[level]({ err }, `${task.title} keeps failing, and is tried again`);
            return undefined;
          }
        },
      };
    },
    /** The worst of each task's counters. */
    counts(): FailureCounts {
      const rising = counters.toSorted((a, b) => a.count.failures - b.count.failures);
      return Object.fromEntries(rising.map(({ task, count }) => [task.name, count]));
    },
  };
}
