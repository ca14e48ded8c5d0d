import { JSONStringify } from 'json-with-bigint';
import {
  projectItem,
  projectJobDetail,
  projectJobItem,
  projectRunItem,
  type NewJob,
  type ProjectItem,
  type ProjectJobDetail,
  type ProjectJobItem,
  type ProjectRunItem,
} from '../features/scheduler/rules/items.js';
import type { ProjectJobFilter } from '../features/scheduler/store/jobs.js';
import type { ProjectRunFilter } from '../features/scheduler/store/runs.js';
import type { Page, PageRequest } from '../platform/postgres/page.js';
import { one, page } from './answers.js';
import type { ListOptions } from './collection.js';
import type { Request } from './request.js';

export interface Projects {
  /** One page, by name. Only the CLI, on the project's host, adds or removes one. */
  list: (options?: Partial<PageRequest>) => Promise<Page<ProjectItem>>;
  get: (name: string) => Promise<ProjectItem>;
  pause: (name: string) => Promise<ProjectItem>;
  resume: (name: string) => Promise<ProjectItem>;
  /** The runs of its tasks and jobs, with their output, newest first. */
  runs: (name: string, options?: ListOptions<ProjectRunFilter>) => Promise<Page<ProjectRunItem>>;
}

export interface ProjectJobs {
  /** With an `id`, a repeat returns the first job. The payload may hold BigInts. */
  add: (
    project: string,
    type: string,
    options?: Pick<NewJob, 'id'> & { payload?: unknown },
  ) => Promise<ProjectJobItem>;
  list: (project: string, options?: ListOptions<ProjectJobFilter>) => Promise<Page<ProjectJobItem>>;
  get: (project: string, id: string) => Promise<ProjectJobDetail>;
  /** Throws an `ApiError` with the status 409 unless the job has failed. */
  retry: (project: string, id: string) => Promise<ProjectJobItem>;
}

export function projects(request: Request): Projects {
  const read = one(projectItem);
  return {
    list: (query) => request({ path: ['projects'], query, read: page(projectItem) }),
    get: (name) => request({ path: ['projects', name], read }),
    pause: (name) => request({ path: ['projects', name, 'pause'], method: 'POST', read }),
    resume: (name) => request({ path: ['projects', name, 'resume'], method: 'POST', read }),
    runs: (name, query) =>
      request({ path: ['projects', name, 'runs'], query, read: page(projectRunItem) }),
  };
}

export function projectJobs(request: Request): ProjectJobs {
  const under = (project: string, ...rest: string[]) => ['projects', project, 'jobs', ...rest];
  const read = one(projectJobItem);
  return {
    add(project, type, { id, payload = {} } = {}) {
      const body: NewJob = { type, id, payloadJson: JSONStringify(payload) };
      return request({ path: under(project), method: 'POST', body, read });
    },
    list: (project, query) => request({ path: under(project), query, read: page(projectJobItem) }),
    get: (project, id) => request({ path: under(project, id), read: one(projectJobDetail) }),
    retry: (project, id) => request({ path: under(project, id, 'retry'), method: 'POST', read }),
  };
}
