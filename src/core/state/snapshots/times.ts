import { HOUR, SECOND } from '../../../platform/duration.js';
import { isObject, time, type Fields } from './fields.js';

/** More than two clocks that are both being set can differ by. */
const MAX_AHEAD_MS = HOUR;

const TIMES = [
  'created_at',
  'updated_at',
  'started_at',
  'run_started_at',
  'completed_at',
  'submitted_at',
  'pushed_at',
  'closed_at',
  'merged_at',
];

/** What an event can be about. A `status` event is its own subject. */
const SUBJECTS = [
  'installation',
  'repository',
  'pull_request',
  'issue',
  'comment',
  'review',
  'workflow_run',
  'workflow_job',
  'check_run',
  'check_suite',
  'changes',
  'new_issue',
  'new_repository',
];

/**
 * A time far past its receipt counts as its receipt. Rows are ordered by GitHub's times, so no later
 * event could change a row that kept it. Also returns the latest of the times.
 */
export function readTimes(
  fields: Fields,
  receivedAt: Date,
): { fields: Fields; latest: string | null } {
  const limit = new Date(receivedAt.getTime() + MAX_AHEAD_MS).toISOString();
  let latest: string | null = null;

  function read(subject: Fields, depth: number): Fields {
    let result = subject;
    for (const key of TIMES) {
      let at = time(subject[key]);
      if (at === null) continue;
      if (at > limit) {
        // In whole seconds, or it would outrank GitHub's next time within that second.
        at = new Date(Math.floor(receivedAt.getTime() / SECOND) * SECOND).toISOString();
        result = { ...result, [key]: at };
      }
      if (at > (latest ?? '')) latest = at;
    }
    for (const key of depth < 2 ? SUBJECTS : []) {
      const inner = subject[key];
      const corrected = isObject(inner) ? read(inner, depth + 1) : inner;
      if (corrected !== inner) result = { ...result, [key]: corrected };
    }
    return result;
  }

  return { fields: read(fields, 0), latest };
}

/** The same for an answer that GitHub has just given. */
export const answered = (fields: Fields) => readTimes(fields, new Date()).fields;
