import { jobItem, type JobItem } from '../core/state/items.js';
import {
  claimedJob,
  jobDetail,
  type ClaimedJob,
  type JobDetail,
} from '../features/runner-jobs/rules/items.js';
import type { Runner } from '../features/runner-jobs/store/claims.js';
import type { JobFilter } from '../features/runner-jobs/store/list.js';
import { one } from './answers.js';
import { collection, type Collection } from './collection.js';
import type { Request } from './request.js';

export interface Jobs extends Collection<JobFilter, JobItem, JobDetail> {
  /** The oldest queued job whose labels the runner has, or null. No job goes to two callers. */
  claim: (runner: Runner) => Promise<ClaimedJob | null>;
  /** Throws an `ApiError` with the status 409 if the claim is no longer yours. */
  start: (id: string, claimToken: string) => Promise<JobItem>;
  /** Gives the job back. It keeps its place in the queue. */
  release: (id: string, claimToken: string) => Promise<JobItem>;
}

export function jobs(request: Request): Jobs {
  const withToken = (action: string) => (id: string, claimToken: string) =>
    request({
      method: 'POST',
      path: ['jobs', id, action],
      body: { claimToken },
      read: one(jobItem),
    });
  return {
    ...collection(request, 'jobs', { item: jobItem, detail: jobDetail }),
    claim: (body) =>
      request({
        method: 'POST',
        path: ['jobs', 'claim'],
        body,
        read: (text) => (text === '' ? null : one(claimedJob)(text)),
      }),
    start: withToken('start'),
    release: withToken('release'),
  };
}
