import { integer, labels, login, logins, requiredId, text, time, type Fields } from './fields.js';
import { labelIds } from './rename.js';
import { versioned } from './version.js';

export type IssueSnapshot = ReturnType<typeof issueSnapshot>;

/** `action` is that of an `issues` event. An issue that merely comes with a comment has none. */
export function issueSnapshot(
  issue: Fields,
  repositoryId: string | null,
  action: string | null = null,
) {
  const columns = {
    id: requiredId(issue, 'issue'),
    repository_id: repositoryId,
    url: text(issue.html_url),
    number: integer(issue.number),
    title: text(issue.title),
    body: text(issue.body),
    state: text(issue.state) ?? (action === 'closed' ? 'closed' : 'open'),
    state_reason: text(issue.state_reason),
    removed: action === 'deleted' || action === 'transferred' ? action : null,
    author: login(issue.user),
    labels: labels(issue.labels),
    github_created_at: time(issue.created_at),
    github_updated_at: time(issue.updated_at),
    closed_at: time(issue.closed_at),
  };
  const snapshot = versioned(columns, [
    columns.github_updated_at,
    columns.removed !== null,
    // "Reopen with comment" sends two events in one second, and the comment may still say closed.
    action !== null && action !== 'opened',
    columns.state === 'closed',
    columns.labels.length,
  ]);
  return Object.assign(snapshot, {
    label_ids: labelIds(issue.labels),
    assignees: logins(issue.assignees),
  });
}
