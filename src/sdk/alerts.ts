import { alertSubjectItem, type AlertFilter } from '../contracts/alerts.js';
import { page } from './answers.js';
import type { ListOptions } from './collection.js';
import type { Request } from './request.js';

export const alerts = (request: Request) => ({
  /** One page of the subjects with their states, by name. */
  list: (options?: ListOptions<AlertFilter>) =>
    request({ path: ['alerts'], query: options, read: page(alertSubjectItem) }),
});
