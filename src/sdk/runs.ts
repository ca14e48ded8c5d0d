import type { WorkerName } from '../app/features.js';
import { runItem } from '../runtime/runs/item.js';
import type { RunFilter } from '../runtime/runs/store.js';
import { page } from './answers.js';
import type { ListOptions } from './collection.js';
import type { Request } from './request.js';

export const runs = (request: Request) => ({
  /** One page of a worker's runs, newest first. */
  list: (worker: WorkerName, options?: ListOptions<RunFilter>) =>
    request({ path: ['workers', worker, 'runs'], query: options, read: page(runItem) }),
});
