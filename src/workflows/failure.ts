import {
  ActivityFailure,
  ApplicationFailure,
  isCancellation,
  TimeoutFailure,
} from '@temporalio/workflow';
import type { ErrorClass, Failure } from '../platform/errors.js';

const CLASSES: readonly string[] = ['network', 'service', 'unknown', 'permanent'];

/**
 * Reads the class that the step's wrapper gave an error. It is never classified again.
 *
 * A cancellation is rethrown. So is anything but a failed activity, which is a bug in workflow code:
 * it then fails only the workflow task, and the loop resumes once the fix is deployed.
 */
export function failureOf(error: unknown): Failure {
  if (isCancellation(error) || !(error instanceof ActivityFailure)) throw error;
  const { cause } = error;
  if (cause instanceof ApplicationFailure && CLASSES.includes(cause.type ?? '')) {
    const [retryAfterMs] = cause.details ?? [];
    return {
      errorClass: cause.type as ErrorClass,
      message: cause.message,
      ...(typeof retryAfterMs === 'number' && { retryAfterMs }),
    };
  }
  const what = cause instanceof TimeoutFailure ? 'lost its worker process' : 'was cut off';
  return {
    errorClass: 'unknown',
    message: `The step ${error.activityType} ${what}: ${cause?.message ?? error.message}`,
  };
}
