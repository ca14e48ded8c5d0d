import { runItem, type RunFilter } from '../contracts/worker-runs.js';
import { page } from './answers.js';
import type { ListOptions } from './collection.js';
import type { Request } from './request.js';

export const runs = (request: Request) => ({
  /** One page of a worker's runs, newest first. */
  list: (worker: string, options?: ListOptions<RunFilter>) =>
    request({ path: ['workers', worker, 'runs'], query: options, read: page(runItem) }),
});
