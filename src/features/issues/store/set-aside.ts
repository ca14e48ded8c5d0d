import { setAsideIssue, type SetAsideIssue } from '../../../core/state/items.js';
import { inRepository, type CommonFilter } from '../../../core/state/tables/filters.js';
import { itemColumns, UNDER_CURRENT_NAME } from '../../../core/state/tables/item-columns.js';
import type { Sql } from '../../../platform/postgres/database.js';
import { selectPage, type Page, type PageRequest } from '../../../platform/postgres/page.js';
import { FRESH_START } from './jobs.js';

export type SetAsideFilter = Pick<CommonFilter, 'repository'>;

export async function listSetAside(
  sql: Sql,
  filter: SetAsideFilter & PageRequest,
): Promise<Page<SetAsideIssue>> {
  return selectPage(
    sql,
    {
      select: itemColumns(setAsideIssue, UNDER_CURRENT_NAME),
      from: 'issue_jobs JOIN github_issues ON id = issue_id AND set_aside_at IS NOT NULL',
      where: await inRepository(sql, filter),
      orderBy: ['set_aside_at', 'id'],
      direction: 'DESC',
    },
    filter,
  );
}

/** Puts one issue's job back in line, or else every one. Returns how many were set aside. */
export async function retrySetAside(sql: Sql, issueId?: string): Promise<number> {
  const rows = await sql.query(
    `UPDATE issue_jobs SET ${FRESH_START}
     WHERE set_aside_at IS NOT NULL AND issue_id = coalesce($1, issue_id) RETURNING 1`,
    [issueId],
  );
  return rows.length;
}
