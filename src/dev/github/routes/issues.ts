import { labels, object, text } from '../../../core/state/snapshots/fields.js';
import { commentBody, issueBody, pullRequestBody } from '../bodies.js';
import { numberedPage } from '../paging.js';
import {
  APP_LOGIN,
  NOT_FOUND,
  ok,
  refuse,
  writing,
  type Reply,
  type RepositoryCall,
  type Routes,
} from '../route.js';
import { timestamp, type Comment, type Given, type Issue, type PullRequest } from '../state.js';

// The routes that issues and pull requests share.

const EITHER = ['issues', 'pull_requests'];
const isSame = (a: string, b: string) => a.toLowerCase() === b.toLowerCase();
const labelsBody = ({ labels }: Issue) => ok(labels.map((name) => ({ name })));

/** The event carries the subject as it is after the whole write. */
export function announceChange(
  { announce }: RepositoryCall,
  item: Issue | PullRequest,
  action: string,
  more = {},
): void {
  item.updated_at = timestamp(Math.max(Date.now(), Date.parse(item.updated_at)));
  if ('head' in item)
    announce('pull_request', { action, ...more, pull_request: pullRequestBody(item) });
  else announce('issues', { action, ...more, issue: issueBody(item) });
}

function announceComment(
  { announce }: RepositoryCall,
  item: Issue,
  comment: Comment,
  action: string,
): void {
  item.updated_at = timestamp(Math.max(Date.now(), Date.parse(item.updated_at)));
  announce('issue_comment', { action, issue: issueBody(item), comment: commentBody(comment) });
}

const onItem =
  (answer: (call: RepositoryCall, item: Issue | PullRequest) => Reply) =>
  (call: RepositoryCall) => {
    const { issues, pullRequests } = call.repository;
    const item = pullRequests.get(Number(call.captured[0])) ?? issues.get(Number(call.captured[0]));
    return item ? answer(call, item) : NOT_FOUND;
  };

const onComment = (answer: (call: RepositoryCall, item: Issue, comment: Comment) => Reply) =>
  writing(EITHER, (call) => {
    const { issues, pullRequests } = call.repository;
    for (const item of [...pullRequests.values(), ...issues.values()]) {
      const comment = item.comments.find(({ id }) => String(id) === call.captured[0]);
      if (comment) return answer(call, item, comment);
    }
    return NOT_FOUND;
  });

const update = onItem((call, item) => {
  const { state = item.state, ...words } = object(call.body) as Partial<
    Pick<Issue, 'state' | 'title' | 'body'>
  >;
  if ('head' in item && item.merged_at !== null && state === 'open')
    return refuse(422, 'Validation Failed');
  if (Object.keys(words).length > 0) announceChange(call, Object.assign(item, words), 'edited');
  if (state !== item.state) {
    Object.assign(item, { state, closed_at: state === 'closed' ? timestamp() : null });
    announceChange(call, item, state === 'closed' ? 'closed' : 'reopened');
  }
  return ok('head' in item ? pullRequestBody(item) : issueBody(item));
});

export const issueRoutes: Routes<RepositoryCall> = {
  'POST /issues': writing(['issues'], (call) => {
    const issue = call.state.addIssue(call.repository, {
      ...(call.body as Given<Issue>),
      author: APP_LOGIN,
    });
    announceChange(call, issue, 'opened');
    return { status: 201, body: issueBody(issue) };
  }),
  'PATCH /issues/(\\d+)': writing(EITHER, update),
  'PATCH /pulls/(\\d+)': writing(['pull_requests'], update),
  'GET /issues/(\\d+)/labels': onItem((_call, item) => labelsBody(item)),
  'POST /issues/(\\d+)/labels': writing(
    EITHER,
    onItem((call, item) => {
      const added = labels(object(call.body).labels).filter(
        (name) => !item.labels.some((it) => isSame(it, name)),
      );
      item.labels = [...item.labels, ...added];
      for (const name of added) announceChange(call, item, 'labeled', { label: { name } });
      return labelsBody(item);
    }),
  ),
  'DELETE /issues/(\\d+)/labels/(.+)': writing(
    EITHER,
    onItem((call, item) => {
      const name = item.labels.find((it) => isSame(it, call.captured[1] ?? ''));
      if (name === undefined) return refuse(404, 'Label does not exist');
      item.labels = item.labels.filter((it) => it !== name);
      announceChange(call, item, 'unlabeled', { label: { name } });
      return labelsBody(item);
    }),
  ),
  // One who cannot be assigned is left out in silence.
  'POST /issues/(\\d+)/assignees': writing(
    EITHER,
    onItem((call, item) => {
      const { collaborators } = call.repository;
      for (const [{ login }, role] of collaborators) {
        const isAsked = labels(object(call.body).assignees).some((it) => isSame(it, login));
        if (!isAsked || role === 'none' || item.assignees.includes(login)) continue;
        item.assignees = [...item.assignees, login];
        announceChange(call, item, 'assigned', { assignee: { login } });
      }
      return { status: 201, body: issueBody(item) };
    }),
  ),
  'GET /issues/(\\d+)/comments': onItem(({ url }, item) =>
    numberedPage(url, item.comments, (page) => page.map(commentBody)),
  ),
  'POST /issues/(\\d+)/comments': writing(
    EITHER,
    onItem((call, item) => {
      const comment = call.state.addComment(item, {
        author: APP_LOGIN,
        role: 'none',
        body: String(text(object(call.body).body)),
      });
      announceComment(call, item, comment, 'created');
      return { status: 201, body: commentBody(comment) };
    }),
  ),
  'PATCH /issues/comments/(\\d+)': onComment((call, item, comment) => {
    Object.assign(comment, { body: object(call.body).body, updated_at: timestamp() });
    announceComment(call, item, comment, 'edited');
    return ok(commentBody(comment));
  }),
  'DELETE /issues/comments/(\\d+)': onComment((call, item, comment) => {
    item.comments = item.comments.filter((it) => it !== comment);
    announceComment(call, item, comment, 'deleted');
    return { status: 204 };
  }),
};
