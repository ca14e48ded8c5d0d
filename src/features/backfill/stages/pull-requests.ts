import { announceChanges } from '../../../core/apply/hook.js';
import {
  fetchPullRequest,
  SYNCED_ROW,
  type SyncedRow,
} from '../../../core/repairs/fetch-pull-request.js';
import { storePullRequest } from '../../../core/repairs/pull-request-sync.js';
import { UnusablePayload, type Fields } from '../../../core/state/snapshots/fields.js';
import { pullRequestSnapshot } from '../../../core/state/snapshots/pull-request.js';
import { answered } from '../../../core/state/snapshots/times.js';
import { applyPullRequestChanges } from '../../../core/state/tables/pull-requests.js';
import { comparePullRequest } from '../rules/verdicts.js';
import { recordFindings } from '../store/findings.js';
import { lockPullRequests } from '../store/known-rows.js';
import {
  correctionStage,
  OPEN_ONES,
  pageBefore,
  unlessGone,
  type Stage,
  type StageContext,
} from './stage.js';

export const loadPullRequests: Stage<{ page?: number }> = async (context, { page }) => {
  const { data, headers } = await context.rest.pulls.list({ ...context.at, ...OPEN_ONES, page });
  await store(context, data);
  return pageBefore(page, headers.link);
};

export const correctPullRequests = correctionStage('pullRequests', async (context, row) => {
  const { data } = await context.rest.pulls.get({ ...context.at, pull_number: Number(row.number) });
  if (String(data.id) !== row.id)
    throw new UnusablePayload(`GitHub gives #${String(row.number)} another id`);
  await store(context, [data], row.version);
});

/** Only named bots read checks and reviews, and an App may lack the permissions until there is one. */
export const loadChecksAndReviews: Stage<{ afterId?: string }> = async (
  { db, rest, at, repository, dryRun, hooks },
  { afterId = '-1' },
) => {
  if (dryRun || (await db.query('SELECT FROM bots LIMIT 1')).length === 0) return {};
  const [row] = await db.query<SyncedRow>(
    `SELECT ${SYNCED_ROW} FROM github_pull_requests p
     WHERE repository_id = $1 AND state = 'open' AND id > $2 ORDER BY id LIMIT 1`,
    [repository.id, afterId],
  );
  if (!row) return {};
  const answer = await fetchPullRequest(rest, at, row).catch((error: unknown) => {
    // The stage before has reported a row that GitHub does not know.
    if (!(error instanceof UnusablePayload)) unlessGone(error);
  });
  if (answer) await storePullRequest(db, hooks, row, answer);
  return { cursor: { afterId: row.id } };
};

async function store(
  { db, task, repository, dryRun, hooks }: StageContext,
  bodies: Fields[],
  versionBefore?: string,
) {
  const answers = bodies.map((body) => pullRequestSnapshot(answered(body), repository.id));
  await db.transaction(async (sql) => {
    const rows = await lockPullRequests(
      sql,
      repository.id,
      answers.map(({ id }) => id),
    );
    const compared = answers.map((snapshot) => ({
      snapshot,
      id: snapshot.id,
      label: `${repository.fullName}#${String(snapshot.number)}`,
      verdict: comparePullRequest(rows.get(snapshot.id), snapshot, versionBefore),
    }));
    const changes = compared
      .filter(({ verdict }) => verdict !== 'unchanged')
      .map(({ id, snapshot }) => ({
        snapshot,
        stateIfNew: 'NEW' as const,
        // Any other change may have been the bot's own, which earns it no more retries.
        resetBy: rows.get(id)?.head_sha === snapshot.head_sha ? undefined : snapshot,
      }));
    if (!dryRun) await applyPullRequestChanges(sql, changes);
    await recordFindings(
      sql,
      task,
      'pullRequests',
      compared.map(({ id, label, verdict }) => ({ id, label, verdict })),
    );
    if (!dryRun)
      await announceChanges(sql, hooks, {
        corrected: { pullRequestIds: changes.map(({ snapshot }) => snapshot.id) },
      });
  });
}
