import type { PullRequestState } from '../../../../contracts/bots.js';
import { hooksOf } from '../../../../core/feature.js';
import {
  fetchPullRequest,
  SYNCED_ROW,
  type SyncedRow,
} from '../../../../core/repairs/fetch-pull-request.js';
import { storePullRequest } from '../../../../core/repairs/pull-request-sync.js';
import type { SubjectKind } from '../kind.js';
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
  complete,
}: JudgedState): PullRequestState => ({
  pullRequest,
  checks,
  reviews,
  otherReviews,
  complete,
});

export const pullRequestKind: SubjectKind<PullRequestState> = {
  name: 'pull_request',
  table: 'github_pull_requests',
  isOpen: `s.state = 'open'`,
  label: `'#' || s.number`,
  aliases: `ARRAY[s.id::text, s.repository_id || '#' || s.number]`,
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
      return new Map(
        states.map((it) => [
          it.pullRequest.id,
          { state: toState(it), essence: () => essenceOf(it), hasPassingGap: it.hasPassingGap },
        ]),
      );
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
      state && {
        ...toState(state),
        complete: state.areChecksAnswered && state.unknown.length === 0,
      }
    );
  },
};
