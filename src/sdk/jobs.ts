import {
  claimedJob,
  jobDetail,
  jobItem,
  type JobDetail,
  type JobFilter,
  type JobItem,
  type Runner,
} from '../contracts/jobs.js';
import { one } from './answers.js';
import { collection } from './collection.js';
import type { Request } from './request.js';

export function jobs(request: Request) {
  const schemas = { item: jobItem, detail: jobDetail };
  const withToken = (action: string) => (id: string, claimToken: string) =>
    request({
      method: 'POST',
      path: ['jobs', id, action],
      body: { claimToken },
      read: one(jobItem),
    });
  const readClaim = (text: string) => (text === '' ? null : one(claimedJob)(text));
  return {
    ...collection<JobFilter, JobItem, JobDetail>(request, 'jobs', schemas),
    /** The oldest queued job whose labels the runner has, or null. No job goes to two callers. */
    claim: (runner: Runner) =>
      request({ method: 'POST', path: ['jobs', 'claim'], body: runner, read: readClaim }),
    /** Throws an `ApiError` with the status 409 if the claim is no longer yours. */
    start: withToken('start'),
    /** Gives the job back. It keeps its place in the queue. */
    release: withToken('release'),
  };
}
