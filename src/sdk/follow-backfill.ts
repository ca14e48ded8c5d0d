import { isOver, type BackfillReport, type StartedBackfill } from '../contracts/backfill.js';
import { NoWorkerError } from '../contracts/worker-runs.js';
import { pause } from '../platform/deadline.js';
import { SECOND } from '../platform/duration.js';
import { classifyError, isOutage } from '../platform/errors.js';

export interface BackfillHandle {
  get: () => Promise<BackfillReport | undefined>;
  cancel: () => Promise<boolean>;
}

const POLL_INTERVAL_MS = SECOND / 2;
/** Each poll of a missing worker takes 4 s. One that has begun gets time for a restart. */
const MAX_UNANSWERED_POLLS = { new: 2, begun: 5 };
const MAX_FAILED_POLLS = 10;

/** Waits until the backfill is over, however it ends, for as long as a worker process answers for it. */
export async function followBackfill(
  handle: BackfillHandle,
  { id, attached }: StartedBackfill,
  onProgress?: (report: BackfillReport) => void,
): Promise<BackfillReport> {
  let begun = attached;
  let [unanswered, failures] = [0, 0];
  for (let waitMs = 0; ; waitMs = POLL_INTERVAL_MS) {
    await pause(waitMs);
    let report;
    try {
      report = await handle.get();
      failures = 0;
    } catch (error) {
      if (isOutage(classifyError(error).errorClass) && ++failures < MAX_FAILED_POLLS) continue;
      throw new Error('The backfill goes on, but cannot be followed', { cause: error });
    }
    if (report?.id !== id)
      throw new Error('The backfill has ended, and a new one has replaced its report.');
    if (isOver(report)) return report;
    onProgress?.(report);
    unanswered = report.state === 'no-worker' ? unanswered + 1 : 0;
    begun ||= unanswered === 0 || report.repositories.total > 0;
    if (unanswered < MAX_UNANSWERED_POLLS[begun ? 'begun' : 'new']) continue;
    if (begun)
      throw new NoWorkerError(`${report.detail} The backfill then goes on where it stood.`);
    // Left in place, it would run by surprise whenever a worker next starts.
    await handle.cancel();
    throw new NoWorkerError(`${report.detail} The backfill was withdrawn.`);
  }
}
