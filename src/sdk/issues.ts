import {
  issueItem,
  issueWithBody,
  retriedIssues,
  setAsideIssue,
  type IssueFilter,
  type IssueItem,
  type IssueWithBody,
  type SetAsideFilter,
} from '../contracts/issues.js';
import { one, page } from './answers.js';
import { collection, type ListOptions } from './collection.js';
import type { Request } from './request.js';

export function issues(request: Request) {
  const schemas = { item: issueItem, detail: issueWithBody };
  const retry = (id: string) =>
    request({ method: 'POST', path: ['issues', id, 'retry'], read: one(retriedIssues) });
  return {
    ...collection<IssueFilter, IssueItem, IssueWithBody>(request, 'issues', schemas),
    /** The issues that the explainer has given up on, the latest first. */
    listSetAside: (options?: ListOptions<SetAsideFilter>) =>
      request({ path: ['issues', 'set-aside'], query: options, read: page(setAsideIssue) }),
    /** Throws an `ApiError` with the status 409 if the issue is not set aside. */
    retry,
    retryAll: () => retry('set-aside'),
  };
}
