import {
  label,
  number,
  openOrClosed,
  repository,
  word,
} from '../../../platform/http/parameters.js';
import { timeParameter } from '../../../platform/http/schemas.js';
import type { Sql } from '../../../platform/postgres/database.js';
import { filter } from '../../../platform/postgres/list.js';
import type { Conditions } from '../../../platform/postgres/page.js';

// The filters that the lists over GitHub's objects have in common.

export const byRepository = filter(repository, inRepository);
export const byLabel = filter(label, 'lower_labels @> ARRAY[lower(?)]');
export const byNumber = filter(number, 'number = ?');
export const byState = filter(openOrClosed, 'state = ?');
export const byWorkflowName = (column: string) =>
  filter(word.describe('In any letter case'), `lower(${column}) = lower(?)`);
export const byAuthor = filter(word, 'lower(author) = lower(?)');

/** `field` is the item's name for the time in `column`. */
export function timeRange(field: string, column: string) {
  const time = timeParameter.optional();
  return {
    since: filter(time.describe(`\`${field}\` is at or after this`), `${column} >= ?`),
    until: filter(time.describe(`\`${field}\` is before this`), `${column} < ?`),
  };
}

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
async function inRepository(nameOrId: string | undefined, sql: Sql): Promise<Conditions> {
  if (nameOrId === undefined || !isRepositoryName(nameOrId)) {
    return [['repository_id = ?', nameOrId]];
  }
  const ids = await findRepositoryIds(sql, nameOrId);
  return [ids.length === 1 ? ['repository_id = ?', ids[0]] : ['repository_id = ANY(?)', ids]];
}
