import { setAsideFilter, setAsideIssue } from '../../../contracts/issues.js';
import { inRepository } from '../../../core/state/tables/filters.js';
import { UNDER_CURRENT_NAME } from '../../../core/state/tables/item-columns.js';
import type { Sql } from '../../../platform/postgres/database.js';
import { defineList } from '../../../platform/postgres/list.js';
import { FRESH_START } from './jobs.js';

export const setAsideList = defineList({
  item: setAsideIssue,
  computed: UNDER_CURRENT_NAME,
  from: 'issue_jobs JOIN github_issues ON id = issue_id AND set_aside_at IS NOT NULL',
  filters: setAsideFilter,
  conditions: {
    repository: inRepository,
  },
  orderBy: ['set_aside_at', 'id'],
  direction: 'DESC',
});

/** Puts one issue's job back in line, or else every one. Returns how many were set aside. */
export async function retrySetAside(sql: Sql, issueId?: string): Promise<number> {
  const rows = await sql.query(
    `UPDATE issue_jobs SET ${FRESH_START}
     WHERE set_aside_at IS NOT NULL AND issue_id = coalesce($1, issue_id) RETURNING 1`,
    [issueId],
  );
  return rows.length;
}
