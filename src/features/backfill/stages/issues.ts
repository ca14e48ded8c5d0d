import { announceChanges } from '../../../core/apply/hook.js';
import { fetchIssue, storeIssue, type IssueAnswer } from '../../../core/repairs/issue-sync.js';
import { issueSnapshot } from '../../../core/state/snapshots/issue.js';
import { answered } from '../../../core/state/snapshots/times.js';
import { recordIssueAnswers } from '../../../core/state/tables/issues.js';
import { GitHubRefusal } from '../../../platform/github/errors.js';
import type { Sql } from '../../../platform/postgres/database.js';
import { databaseNow } from '../../../platform/postgres/now.js';
import { compareIssue, type KnownIssue } from '../rules/verdicts.js';
import { recordFindings } from '../store/findings.js';
import { correctionStage, OPEN_ONES, pageBefore, type Stage, type StageContext } from './stage.js';

/**
 * GitHub may page this list by a cursor, and then names no last page. A cursor skips nothing, so it is
 * followed forwards.
 */
export const loadIssues: Stage<{ page?: number; after?: string }> = async (context, place) => {
  const askedAt = await databaseNow(context.db);
  const { data, headers } = await context.rest.issues.listForRepo({
    ...context.at,
    ...OPEN_ONES,
    ...place,
  });
  const issues = data
    .filter((item) => item.pull_request == null)
    .map((item) => issueSnapshot(answered(item), context.repository.id));
  await store(
    context,
    issues.map((answer) => ({ ...answer, answer })),
    askedAt,
  );
  if (
    /rel="last"/.test(headers.link ?? '') &&
    place.after === undefined &&
    place.page === undefined
  )
    return pageBefore(undefined, headers.link);
  if (place.page !== undefined && place.after === undefined) return pageBefore(place.page);
  const next = /<([^>]+)>;\s*rel="next"/.exec(headers.link ?? '')?.[1];
  const after = next && new URL(next).searchParams.get('after');
  return after ? { cursor: { after, page: (place.page ?? 1) + 1 } } : {};
};

export const correctIssues = correctionStage('issues', async (context, row) => {
  const askedAt = await databaseNow(context.db);
  const answer = await fetchIssue(context.rest, context.at, {
    ...row,
    repositoryId: context.repository.id,
  });
  await store(context, [{ ...row, answer }], askedAt);
});

/** A 410 is a repository without issues. Without a bot for them, the credentials need not read them. */
export async function missesIssues(sql: Sql, error: GitHubRefusal): Promise<boolean> {
  return (
    error.status !== 410 &&
    (await sql.query(`SELECT FROM bots WHERE 'issue' = ANY(kinds) LIMIT 1`)).length > 0
  );
}

async function store(
  { db, task, repository, dryRun, hooks }: StageContext,
  answers: { id: string; number: number | null; answer: IssueAnswer }[],
  askedAt: Date,
): Promise<void> {
  await db.transaction(async (sql) => {
    const rows = await sql.query<KnownIssue & { id: string }>(
      'SELECT id, title, body, state, labels, assignees, github_updated_at FROM github_issues WHERE id = ANY($1)',
      [answers.map(({ id }) => id)],
    );
    const findings = answers.map(({ id, number, answer }) => ({
      id,
      label: `${repository.fullName}#${String(number)}`,
      verdict: compareIssue(
        rows.find((row) => row.id === id),
        answer,
      ),
    }));
    await recordFindings(sql, task, 'issues', findings);
    if (dryRun) return;
    await recordIssueAnswers(
      sql,
      answers.flatMap(({ answer }) => (typeof answer === 'object' ? answer : [])),
      askedAt,
    );
    for (const { id, answer } of answers)
      if (typeof answer === 'string') await storeIssue(sql, id, answer, askedAt);
    const correctedIssues = findings.flatMap(({ id, verdict }) =>
      verdict === 'unchanged' ? [] : id,
    );
    await announceChanges(sql, hooks, { correctedIssues });
  });
}
