import { JSONStringify } from 'json-with-bigint';
import {
  projectItem,
  projectJobDetail,
  projectJobItem,
  projectRunItem,
  type NewJob,
  type ProjectJobFilter,
  type ProjectRunFilter,
} from '../contracts/projects.js';
import type { PageRequest } from '../platform/paging.js';
import { one, page } from './answers.js';
import type { ListOptions } from './collection.js';
import type { Request } from './request.js';

export function projects(request: Request) {
  const read = one(projectItem);
  return {
    /** One page, by name. Only the CLI, on the project's host, adds or removes one. */
    list: (options?: Partial<PageRequest>) =>
      request({ path: ['projects'], query: options, read: page(projectItem) }),
    get: (name: string) => request({ path: ['projects', name], read }),
    pause: (name: string) => request({ path: ['projects', name, 'pause'], method: 'POST', read }),
    resume: (name: string) => request({ path: ['projects', name, 'resume'], method: 'POST', read }),
    /** The runs of its tasks and jobs, with their output, newest first. */
    runs: (name: string, options?: ListOptions<ProjectRunFilter>) =>
      request({ path: ['projects', name, 'runs'], query: options, read: page(projectRunItem) }),
  };
}

export function projectJobs(request: Request) {
  const under = (project: string, ...rest: string[]) => ['projects', project, 'jobs', ...rest];
  const read = one(projectJobItem);
  return {
    /** With an `id`, a repeat returns the first job. The payload may hold BigInts. */
    add: (project: string, type: string, options: { id?: string; payload?: unknown } = {}) => {
      const { id, payload = {} } = options;
      const body: NewJob = { type, id, payloadJson: JSONStringify(payload) };
      return request({ path: under(project), method: 'POST', body, read });
    },
    list: (project: string, options?: ListOptions<ProjectJobFilter>) =>
      request({ path: under(project), query: options, read: page(projectJobItem) }),
    get: (project: string, id: string) =>
      request({ path: under(project, id), read: one(projectJobDetail) }),
    /** Throws an `ApiError` with the status 409 unless the job has failed. */
    retry: (project: string, id: string) =>
      request({ path: under(project, id, 'retry'), method: 'POST', read }),
  };
}
