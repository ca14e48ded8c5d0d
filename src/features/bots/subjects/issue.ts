import { botIssue, type StateOf } from '../../../contracts/subjects.js';
import { fetchIssue, storeIssue } from '../../../core/repairs/issue-sync.js';
import { id, object } from '../../../core/state/snapshots/fields.js';
import { lastHumanActivityAt } from '../../../core/state/tables/threads.js';
import { itemColumns } from '../../../platform/postgres/list.js';
import { eventOf } from '../queue/rules/wake.js';
import { IN_REPOSITORY } from './columns.js';
import { defineKind } from './define-kind.js';

const kind = 'issue';

type Issue = StateOf<'issue'>['issue'];

export const issueKind = defineKind({
  name: kind,
  table: 'github_issues',
  isOpen: `s.state = 'open' AND s.removed IS NULL`,
  label: `'#' || s.number`,
  facts: `s.number, s.author, s.state, s.labels, s.assignees, s.conflict_at IS NOT NULL AS "isInDoubt"`,
  writePermissions: ['issues'],
  needs: { permissions: { issues: 'read' }, events: ['issues', 'issue_comment'] },
  isSwept: true,
  isResynced: true,

  wakesOf(delivery) {
    const { event, payload } = delivery;
    const issue = object(payload.issue);
    if ((event !== 'issues' && event !== 'issue_comment') || issue.pull_request != null) return [];
    const idsOf = (item: unknown) => [id(object(item).id) ?? []].flat();
    // One that is transferred goes on under another id.
    return [
      { kind, ids: idsOf(issue), ...eventOf(delivery) },
      { kind, ids: idsOf(object(payload.changes).new_issue) },
    ];
  },
  wakesOfChanges: ({ relabelledIssues = [], correctedIssues = [] }) => [
    {
      kind,
      ids: [...relabelledIssues, ...correctedIssues],
      isSweep: relabelledIssues.length + correctedIssues.length > 1,
    },
  ],

  knownAt: 's.github_updated_at',
  ownGap: (askedAt) => `s.conflict_at > ${askedAt}`,
  columns: itemColumns(botIssue, {
    ...IN_REPOSITORY,
    lastHumanActivityAt: lastHumanActivityAt('s'),
  }),
  read: (issue: Issue) => ({
    state: { issue },
    decisive: [
      issue.title,
      issue.body,
      issue.state,
      issue.removed,
      issue.labels.toSorted(),
      issue.assignees.toSorted(),
      issue.lastHumanActivityAt,
    ],
  }),

  async fetch({ rest, at }, subject) {
    const answer = await fetchIssue(rest, at, subject);
    return (sql, askedAt) => storeIssue(sql, subject.id, answer, askedAt);
  },
});
