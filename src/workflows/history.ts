import { workflowInfo } from '@temporalio/workflow';
import { DAY } from '../platform/duration.js';

// Far below the server's own hint, since a worker that inherits the workflow must replay it all.
const MAX_EVENTS = 500;

// Each execution has its own copy of this module.
let firstBuildId: string | undefined;

/**
 * Whether to `continueAsNew`. An execution that other code began does so at once, since worker
 * processes keep checking that they can replay such a history for as long as it is open.
 */
export function shouldContinueAsNew(): boolean {
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- what replaces it needs Worker Versioning
  const { historyLength, continueAsNewSuggested, runStartTime, currentBuildId } = workflowInfo();
  firstBuildId ??= currentBuildId;
  return (
    historyLength > MAX_EVENTS ||
    continueAsNewSuggested ||
    currentBuildId !== firstBuildId ||
    Date.now() - runStartTime.getTime() > DAY
  );
}
