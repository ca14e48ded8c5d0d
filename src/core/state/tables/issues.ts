import type { Sql } from '../../../platform/postgres/database.js';
import type { IssueSnapshot } from '../snapshots/issue.js';
import { upsertNewest } from './upsert-newest.js';

/** Returns the ids of the rows that it wrote. */
export function upsertIssues(sql: Sql, snapshots: IssueSnapshot[]): Promise<string[]> {
  return upsertNewest(sql, 'github_issues', snapshots);
}
