import type { Sql } from '../../../platform/postgres/database.js';
import type { Listing } from '../../../platform/postgres/page.js';

type Conditions = Listing['where'];

/** What every list can be narrowed by. */
export interface CommonFilter {
  /** `owner/name` in any letter case, or the repository's id. */
  repository?: string;
  since?: string;
  until?: string;
}

export const HAS_LABEL = 'lower_labels @> ARRAY[lower(?)]';

export function isRepositoryName(repository: string): boolean {
  return repository.includes('/');
}

export function timeRange(column: string, { since, until }: CommonFilter): Conditions {
  return [
    [`${column} >= ?`, since],
    [`${column} < ?`, until],
  ];
}

/** A deleted repository's name can go to another, which then comes first. */
export async function findRepositoryIds(sql: Sql, fullName: string): Promise<string[]> {
  const rows = await sql.query<{ id: string }>(
    'SELECT id FROM github_repositories WHERE lower(full_name) = lower($1) ORDER BY deleted, id DESC',
    [fullName],
  );
  return rows.map(({ id }) => id);
}

/** Looks the name up first: only with the id in hand can the planner use a repository's index. */
export async function inRepository(sql: Sql, { repository }: CommonFilter): Promise<Conditions> {
  if (repository === undefined || !isRepositoryName(repository)) {
    return [['repository_id = ?', repository]];
  }
  const ids = await findRepositoryIds(sql, repository);
  return [ids.length === 1 ? ['repository_id = ?', ids[0]] : ['repository_id = ANY(?)', ids]];
}
