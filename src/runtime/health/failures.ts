import { describeError } from '../../platform/errors.js';
import { NO_FAILURES, withFailure, type FailureCount } from '../../platform/failure-count.js';
import type { Logger } from '../../platform/log.js';
import { REPEATED_FAILURES, type BackgroundTask, type FailureCounts } from './report.js';

export interface FailureCounter {
  /** Counts how the work ends. If it fails, the result is undefined. */
  watch<T>(work: Promise<T>): Promise<T | undefined>;
}

export type Failures = ReturnType<typeof trackFailures>;

/** Counts the failures of the work that a process does outside any loop, for health to show. */
export function trackFailures(log: Logger) {
  const counters: { task: BackgroundTask; trouble: FailureCount }[] = [];
  return {
    /** Each step of a task takes its own, so that one which works does not hide one which fails. */
    counter(task: BackgroundTask): FailureCounter {
      const counter = { task, trouble: NO_FAILURES };
      counters.push(counter);
      return {
        async watch(work) {
          try {
            const result = await work;
            if (counter.trouble.failures >= REPEATED_FAILURES)
              log.info(`${task.title} works again`);
            counter.trouble = NO_FAILURES;
            return result;
          } catch (err) {
            counter.trouble = withFailure(counter.trouble, describeError(err));
            const level = counter.trouble.failures === REPEATED_FAILURES ? 'warn' : 'debug';
            log[level]({ err }, `${task.title} keeps failing, and is tried again`);
            return undefined;
          }
        },
      };
    },
    /** The worst of each task's counters. */
    troubles(): FailureCounts {
      const rising = counters.toSorted((a, b) => a.trouble.failures - b.trouble.failures);
      return Object.fromEntries(rising.map(({ task, trouble }) => [task.name, trouble]));
    },
  };
}
