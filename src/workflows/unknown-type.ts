import { ApplicationFailure, workflowInfo } from '@temporalio/workflow';
import { suggest } from '../platform/text/suggest.js';

/** Runs for a type that the bundle lacks. Temporal would otherwise retry its first task for ever. */
export function unknownType(known: string[]) {
  return (): Promise<never> => {
    const typed = workflowInfo().workflowType.slice(0, 100);
    const message = `There is no workflow type ${JSON.stringify(typed)}. ${suggest(typed, known)}`;
    return Promise.reject(ApplicationFailure.nonRetryable(message, 'permanent'));
  };
}
