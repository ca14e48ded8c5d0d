import type { PullRequestState } from '../../../../contracts/subjects.js';
import { hooksOf } from '../../../../core/feature.js';
import {
  fetchPullRequest,
  SYNCED_ROW,
  type SyncedRow,
} from '../../../../core/repairs/fetch-pull-request.js';
import { storePullRequest } from '../../../../core/repairs/pull-request-sync.js';
import type { SubjectKind, SubjectState } from '../kind.js';
import { wakesOf, wakesOfChanges } from './rules/wakes.js';
import { createStateReader, readStates, type JudgedState } from './states.js';
import { findPullRequests, requestSync } from './store/state.js';
import { explainState } from './why.js';

/** Without ids and times, which are new at every turn of a loop. */
const essenceOf = ({ pullRequest: pull, checks, reviews }: PullRequestState) => [
  [pull.title, pull.state, pull.draft, pull.labels, pull.headSha, pull.requestedReviewers],
  [...new Set(checks.map(({ name, status, conclusion }) => [name, status, conclusion].join()))],
  reviews.map(({ author, state }) => [author, state]),
];

const toState = ({
  pullRequest,
  checks,
  reviews,
  otherReviews,
  runs,
  complete,
}: JudgedState): PullRequestState => ({
  pullRequest,
  checks,
  reviews,
  otherReviews,
  runs,
  complete,
});

/** Without what moves by itself, or with each comment. */
function decisiveOf({ pullRequest: pull, checks, reviews, otherReviews, runs }: PullRequestState) {
  const lists = [pull.labels, pull.requestedReviewers, pull.requestedTeams, pull.assignees];
  return [
    [pull.title, pull.body, pull.state, pull.draft, pull.headSha, pull.baseRef],
    lists.map((list) => list.toSorted()),
    checks.map(({ id, name, status, conclusion }) => [id, name, status, conclusion].join()).sort(),
    runs.map(({ id, runAttempt, conclusion }) => [id, runAttempt, conclusion]),
    [reviews, otherReviews].map((list) =>
      list.map(({ id, state, commitId }) => [id, state, commitId].join()).sort(),
    ),
  ];
}

const toSubjectState = (judged: JudgedState): SubjectState<PullRequestState> => ({
  state: toState(judged),
  essence: () => essenceOf(judged),
  decisive: decisiveOf(judged),
  headSha: judged.pullRequest.headSha,
  hasPassingGap: judged.hasPassingGap,
});

export const pullRequestKind: SubjectKind<PullRequestState> = {
  name: 'pull_request',
  table: 'github_pull_requests',
  isOpen: `s.state = 'open'`,
  label: `'#' || s.number`,
  aliases: `ARRAY[s.id::text, s.repository_id || '#' || s.number]`,
  facts: `s.number, s.author, s.state, s.labels, s.assignees, s.conflict_at IS NOT NULL AS "isInDoubt",
    s.head_sha AS "headSha", s.base_ref AS "baseRef", s.base_sha AS "baseSha",
    s.requested_reviewers || ARRAY(SELECT '/' || unnest(s.requested_teams)) AS reviewers`,
  needs: { permissions: { checks: 'read', statuses: 'read', actions: 'read' }, events: [] },
  isSwept: true,
  isResynced: true,
  obeysWakeOn: true,
  writePermissions: ['pull_requests', 'issues'],
  wakesOf,
  wakesOfChanges,
  find: findPullRequests,
  explain: explainState,

  createReader(parts) {
    const read = createStateReader(parts);
    return async (ids) => {
      const states = await read(ids);
      for (const { needsAsking, pullRequest } of states)
        if (needsAsking) await requestSync(parts.db, pullRequest.id);
      return new Map(states.map((it) => [it.pullRequest.id, toSubjectState(it)]));
    };
  },

  async refresh(parts, { rest, at, id, askedBy }) {
    const { db, config } = parts;
    const [row] = await db.query<SyncedRow>(
      `SELECT ${SYNCED_ROW} FROM github_pull_requests p WHERE id = $1`,
      [id],
    );
    if (!row) return undefined;
    await storePullRequest(
      db,
      hooksOf(config),
      row,
      await fetchPullRequest(rest, at, row),
      askedBy,
    );
    const [state] = await readStates(parts, [id]);
    // GitHub has just been asked, whatever is still being recovered. A push may have come meanwhile.
    return (
      state &&
      toSubjectState({ ...state, complete: state.areChecksAnswered && state.unknown.length === 0 })
    );
  },
};
