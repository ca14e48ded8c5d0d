import {
  issueItem,
  issueWithBody,
  retriedIssues,
  setAsideIssue,
  type IssueItem,
  type IssueWithBody,
  type RetriedIssues,
  type SetAsideIssue,
} from '../core/state/items.js';
import type { IssueFilter } from '../core/state/tables/issues.js';
import type { SetAsideFilter } from '../features/issues/store/set-aside.js';
import type { Page } from '../platform/postgres/page.js';
import { one, page } from './answers.js';
import { collection, type Collection, type ListOptions } from './collection.js';
import type { Request } from './request.js';

export interface Issues extends Collection<IssueFilter, IssueItem, IssueWithBody> {
  /** The issues that the explainer has given up on, the latest first. */
  listSetAside: (options?: ListOptions<SetAsideFilter>) => Promise<Page<SetAsideIssue>>;
  /** Throws an `ApiError` with the status 409 if the issue is not set aside. */
  retry: (id: string) => Promise<RetriedIssues>;
  retryAll: () => Promise<RetriedIssues>;
}

export function issues(request: Request): Issues {
  const retry = (what: string) =>
    request({ method: 'POST', path: ['issues', what, 'retry'], read: one(retriedIssues) });
  return {
    ...collection(request, 'issues', { item: issueItem, detail: issueWithBody }),
    listSetAside: (query) =>
      request({ path: ['issues', 'set-aside'], query, read: page(setAsideIssue) }),
    retry,
    retryAll: () => retry('set-aside'),
  };
}
