import { Octokit } from '@octokit/rest';
import { isRefusal } from '../../platform/github/errors.js';
import type { Sql } from '../../platform/postgres/database.js';
import { issueSnapshot, type IssueSnapshot } from '../state/snapshots/issue.js';
import { answered } from '../state/snapshots/times.js';
import { recordIssueAnswers } from '../state/tables/issues.js';

export type IssueAnswer = IssueSnapshot | 'deleted' | 'transferred';

/** A 404 is thrown, since it may only mean no access. */
export async function fetchIssue(
  rest: Octokit['rest'],
  at: { owner: string; repo: string },
  row: { id: string; repositoryId: string | null; number: number | null },
): Promise<IssueAnswer> {
  try {
    const { data } = await rest.issues.get({ ...at, issue_number: Number(row.number) });
    // One that was transferred answers from its new place, under another id.
    return String(data.id) === row.id
      ? issueSnapshot(answered(data), row.repositoryId)
      : 'transferred';
  } catch (error) {
    if (isRefusal(error, 410)) return 'deleted';
    throw error;
  }
}

export async function storeIssue(
  sql: Sql,
  id: string,
  answer: IssueAnswer,
  askedAt: Date,
): Promise<void> {
  if (typeof answer === 'object') await recordIssueAnswers(sql, [answer], askedAt);
  else
    await sql.query('UPDATE github_issues SET removed = $2, updated_at = now() WHERE id = $1', [
      id,
      answer,
    ]);
}
