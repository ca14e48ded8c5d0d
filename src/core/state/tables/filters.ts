import type { Sql } from '../../../platform/postgres/database.js';
import type { Conditions } from '../../../platform/postgres/page.js';
import type { Search } from '../../../platform/postgres/search.js';

// The conditions that the lists over GitHub's objects have in common.

export const BY_LABEL = 'lower_labels @> ARRAY[lower(?)]';
export const BY_AUTHOR = 'lower(author) = lower(?)';

/** For a list's `search`, which takes `acme/api#42` and `api#42` too. */
export const searchIn = (column: string, number: string): Search => ({
  column,
  number,
  before:
    'repository_id IN (SELECT r.id FROM github_repositories r WHERE lower(?) IN (lower(r.full_name), lower(r.name)))',
});

/** For `commonFilters`. */
export const commonConditions = (timeColumn: string) => ({
  repository: inRepository,
  since: `${timeColumn} >= ?`,
  until: `${timeColumn} < ?`,
});

export function isRepositoryName(repository: string): boolean {
  return repository.includes('/');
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
export async function inRepository(nameOrId: string | undefined, sql: Sql): Promise<Conditions> {
  if (nameOrId === undefined || !isRepositoryName(nameOrId)) {
    return [['repository_id = ?', nameOrId]];
  }
  const ids = await findRepositoryIds(sql, nameOrId);
  return [ids.length === 1 ? ['repository_id = ?', ids[0]] : ['repository_id = ANY(?)', ids]];
}
