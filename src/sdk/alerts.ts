import { alertSubjectItem, type AlertSubjectItem } from '../core/alerts/rules/alert.js';
import type { AlertFilter } from '../core/alerts/subject-store.js';
import type { Page } from '../platform/postgres/page.js';
import { page } from './answers.js';
import type { ListOptions } from './collection.js';
import type { Request } from './request.js';

export interface Alerts {
  /** One page of the subjects with their states, by name. */
  list: (options?: ListOptions<AlertFilter>) => Promise<Page<AlertSubjectItem>>;
}

export function alerts(request: Request): Alerts {
  return { list: (query) => request({ path: ['alerts'], query, read: page(alertSubjectItem) }) };
}
