import type { WorkerName } from '../app/features.js';
import type { Page } from '../platform/postgres/page.js';
import { runItem, type RunItem } from '../runtime/runs/item.js';
import type { RunFilter } from '../runtime/runs/store.js';
import { page } from './answers.js';
import type { ListOptions } from './collection.js';
import type { Request } from './request.js';

export interface Runs {
  /** One page of a worker's runs, newest first. */
  list: (worker: WorkerName, options?: ListOptions<RunFilter>) => Promise<Page<RunItem>>;
}

export function runs(request: Request): Runs {
  return {
    list: (worker, query) =>
      request({ path: ['workers', worker, 'runs'], query, read: page(runItem) }),
  };
}
