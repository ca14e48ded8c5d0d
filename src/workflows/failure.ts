import { ActivityFailure, ApplicationFailure, TimeoutFailure } from '@temporalio/workflow';
import type { ErrorClass, Failure } from '../platform/errors.js';

const CLASSES: readonly string[] = ['network', 'service', 'unknown', 'permanent'];

/** Reads the class that the step's wrapper gave an error. It is never classified again. */
export function failureOf(error: ActivityFailure): Failure {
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

/**
 * Anything but a failed activity is a bug in workflow code. Rethrown, it fails only the workflow
 * task, and the loop resumes once the fix is deployed.
 */
export function assertActivityFailure(error: unknown): asserts error is ActivityFailure {
  if (!(error instanceof ActivityFailure)) throw error;
}
