import { jobItem, type JobItem } from '../../../core/state/items.js';
import {
  HAS_LABEL,
  inRepository,
  timeRange,
  type CommonFilter,
} from '../../../core/state/tables/filters.js';
import { itemColumns, UNDER_CURRENT_NAME } from '../../../core/state/tables/item-columns.js';
import type { Sql } from '../../../platform/postgres/database.js';
import { selectPage, type Page, type PageRequest } from '../../../platform/postgres/page.js';

export interface JobFilter extends CommonFilter {
  status?: JobItem['status'];
  conclusion?: string;
  runId?: string;
  label?: string;
  runnerName?: string;
}

const ITEM = itemColumns(jobItem, UNDER_CURRENT_NAME);

export async function listJobs(sql: Sql, filter: JobFilter & PageRequest): Promise<Page<JobItem>> {
  return selectPage(
    sql,
    {
      select: ITEM,
      from: 'runner_jobs',
      where: [
        ...(await inRepository(sql, filter)),
        ...timeRange('enqueued_at', filter),
        ['status = ?', filter.status],
        ['conclusion = ?', filter.conclusion],
        ['run_id = ?', filter.runId],
        [HAS_LABEL, filter.label],
        ['runner_name = ?', filter.runnerName],
      ],
      orderBy: ['enqueued_at', 'id'],
      direction: 'DESC',
    },
    filter,
  );
}

export async function findJob(sql: Sql, id: string): Promise<JobItem | undefined> {
  return (await sql.query<JobItem>(`SELECT ${ITEM} FROM runner_jobs WHERE id = $1`, [id]))[0];
}
