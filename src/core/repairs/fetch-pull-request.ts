import type { Octokit } from '@octokit/rest';
import pMap from 'p-map';
import { isRefusal, RateLimitedError } from '../../platform/github/errors.js';
import { allPages } from '../../platform/github/pages.js';
import { idParameter } from '../../platform/github/parameters.js';
import type { Commit } from '../state/changes.js';
import {
  ACTIONS_APP,
  checkRunSnapshot,
  commitStatusSnapshot,
  jobCheck,
  type CheckRunSnapshot,
} from '../state/snapshots/check.js';
import { object, text, time, UnusablePayload } from '../state/snapshots/fields.js';
import { pullRequestSnapshot } from '../state/snapshots/pull-request.js';
import { isApp, reviewSnapshot, type ReviewSnapshot } from '../state/snapshots/review.js';
import { answered } from '../state/snapshots/times.js';
import { workflowRunSnapshot } from '../state/snapshots/workflow-run.js';
import { fetchRole } from './permissions.js';

/** A pull request's row as it was before GitHub was asked. */
export interface SyncedRow {
  id: string;
  repositoryId: string | null;
  number: number | null;
  version: string;
  baseRef: string | null;
  /** By PostgreSQL's clock, which also dates the rows that events write. */
  askedAt: Date;
}

export const SYNCED_ROW = `p.id, p.repository_id AS "repositoryId", p.number, p.version, p.base_ref AS "baseRef", now() AS "askedAt"`;

export type PullRequestAnswer = Awaited<ReturnType<typeof fetchPullRequest>>;

type Rest = Octokit['rest'];
type At = { owner: string; repo: string };

const REQUESTS_AT_ONCE = 4;
const BASE_CHANGES = ['base_ref_changed', 'automatic_base_change_succeeded'];

export async function fetchPullRequestRow(
  rest: Rest,
  at: At,
  { id, repositoryId, number }: SyncedRow,
) {
  const { data } = await rest.pulls.get({ ...at, pull_number: Number(number) });
  const pullRequest = pullRequestSnapshot(answered(data), repositoryId);
  if (pullRequest.id !== id)
    throw new UnusablePayload(`GitHub gives #${String(number)} another id`);
  return pullRequest;
}

/** The manual's page on bots counts its requests. */
export async function fetchPullRequest(rest: Rest, at: At, row: SyncedRow) {
  const pullRequest = await fetchPullRequestRow(rest, at, row);
  const [checks, reviews] = await Promise.all([
    fetchChecks(rest, at, { repositoryId: row.repositoryId, headSha: pullRequest.head_sha }),
    fetchReviews(rest, at, row, pullRequest),
  ]);
  return { pullRequest, ...checks, ...reviews };
}

export type ChecksAnswer = Awaited<ReturnType<typeof fetchChecks>>;

export async function fetchChecks(rest: Rest, at: At, { repositoryId, headSha }: Commit) {
  const ref = String(headSha);
  const [checks, statuses] = await Promise.all([
    fetchCheckRuns(rest, at, ref, repositoryId),
    allPages(
      async (page) =>
        (await rest.repos.getCombinedStatusForRef({ ...at, ref, ...page })).data.statuses,
    ),
  ]);
  return {
    ...checks,
    statuses: statuses.map((status) => commitStatusSnapshot({ ...status, sha: ref }, repositoryId)),
  };
}

async function fetchCheckRuns(rest: Rest, at: At, ref: string, repositoryId: string | null) {
  const listed = await allPages(
    async (page) =>
      (await rest.checks.listForRef({ ...at, ref, ...page, filter: 'all' })).data.check_runs,
  );
  const checkRuns = listed.map((run) => checkRunSnapshot(answered(run), repositoryId));
  if (!checkRuns.some(({ app }) => app === ACTIONS_APP)) return { checkRuns, runs: [], jobs: [] };
  // Only runs and jobs say which of two checks with one name replaces the other.
  const suites = suitesWithRepeatedNames(checkRuns);
  const runs = (
    await allPages(
      async (page) =>
        (await rest.actions.listWorkflowRunsForRepo({ ...at, head_sha: ref, ...page })).data
          .workflow_runs,
    ).catch((error: unknown) => {
      // Credentials that may not read Actions get no run by an event either.
      if (suites.size === 0 && isRefusal(error, 403, 404)) return [];
      throw error;
    })
  ).map((run) => workflowRunSnapshot(answered(run), repositoryId));
  const jobs = await pMap(
    runs.filter((run) => run.run_attempt > 1 && suites.has(run.check_suite_id)),
    ({ id }) =>
      allPages(async (page) => {
        const query = { ...at, run_id: idParameter(id), filter: 'all', ...page } as const;
        return (await rest.actions.listJobsForWorkflowRun(query)).data.jobs;
      }),
    { concurrency: REQUESTS_AT_ONCE },
  );
  return { checkRuns, runs, jobs: jobs.flat().flatMap((job) => jobCheck(job, repositoryId) ?? []) };
}

function suitesWithRepeatedNames(checkRuns: CheckRunSnapshot[]): Set<string | null> {
  const actions = checkRuns.filter(({ app }) => app === ACTIONS_APP);
  const counts = new Map<string | null, number>();
  for (const { name } of actions) counts.set(name, (counts.get(name) ?? 0) + 1);
  const repeated = actions.filter(({ name }) => counts.get(name) !== 1);
  return new Set(repeated.map(({ check_suite_id }) => check_suite_id));
}

async function fetchReviews(
  rest: Rest,
  at: At,
  row: SyncedRow,
  present: { head_sha: string | null; base_ref: string | null },
) {
  const number = Number(row.number);
  const listed = await allPages(
    async (page) => (await rest.pulls.listReviews({ ...at, pull_number: number, ...page })).data,
  );
  // Only an approval is ended by what happened after it.
  const history = listed.some(({ state }) => state.toLowerCase() === 'approved')
    ? await fetchHistory(rest, at, number)
    : { baseChangedAt: null, forcePushedAt: null };
  // If the base has changed and GitHub does not say when, a review that we never saw may be of the old one.
  const baseRef = history.baseChangedAt === null ? row.baseRef : present.base_ref;
  const reviews = listed.map((review) => {
    // It cannot be of a commit that was force-pushed after it, whatever the API says.
    const isMoved =
      review.commit_id === present.head_sha &&
      (time(review.submitted_at) ?? '') < (history.forcePushedAt ?? '');
    const fields = answered(isMoved ? { ...review, commit_id: null } : review);
    return reviewSnapshot(fields, {
      repositoryId: row.repositoryId,
      pullRequestId: row.id,
      baseRef,
    });
  });
  return {
    reviews,
    baseChangedAt: history.baseChangedAt,
    ...(await fetchRoles(rest, at, reviews)),
  };
}

async function fetchHistory(rest: Rest, at: At, issue_number: number) {
  const events = await allPages(
    async (page) => (await rest.issues.listEvents({ ...at, issue_number, ...page })).data,
  ).catch((error: unknown) => {
    // The pull request has just answered, so these say only that it has no such list.
    if (isRefusal(error, 404, 410)) return [];
    throw error;
  });
  const lastOf = (names: string[]) =>
    events
      .map(object)
      .flatMap(
        ({ event, created_at }) => (names.includes(text(event) ?? '') && time(created_at)) || [],
      )
      .sort()
      .at(-1) ?? null;
  return { baseChangedAt: lastOf(BASE_CHANGES), forcePushedAt: lastOf(['head_ref_force_pushed']) };
}

/** A look-up that fails leaves its role null, and the rest of the answer can still be stored. */
async function fetchRoles(rest: Rest, at: At, reviews: ReviewSnapshot[]) {
  const people = new Map(
    reviews.flatMap(({ author: login, author_id: userId, author_type, state }) =>
      login === null || state === 'pending' || isApp(login, author_type)
        ? []
        : [[userId ?? login, { login, userId }]],
    ),
  );
  const errors: unknown[] = [];
  const roles = await pMap(
    people.values(),
    async (user) => ({
      ...user,
      role: await fetchRole(rest, at, user).catch((error: unknown) => {
        if (error instanceof RateLimitedError) throw error;
        errors.push(error);
        return null;
      }),
    }),
    { concurrency: REQUESTS_AT_ONCE },
  );
  return { roles, roleError: errors[0] };
}
