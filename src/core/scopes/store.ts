import type { Sql } from '../../platform/postgres/database.js';
import type { Rename } from '../state/snapshots/rename.js';
import type { NamedRepository } from '../state/snapshots/repository.js';

// A scope is a list of `owner/name` and `owner/*`. Each name is bound to ids when a repository is first
// seen under it, so that it follows a rename, and is not inherited by whatever takes the old name.

/** Shared while a batch binds names or wakes bots, and exclusive while a scope or a bot changes. */
export const lockScopes = (sql: Sql, mode: '_shared' | '' = '') =>
  sql.query(`SELECT pg_advisory_xact_lock${mode}(hashtext('hookwarden bots'))`);

/** Whether one of `names` covers the repository. Null names are all repositories. Each argument is SQL. */
export const covers = (holder: string, names: string, repositoryId: string) =>
  `(${names} IS NULL OR EXISTS (SELECT FROM scope_members m
     WHERE m.holder = ${holder} AND m.repository_id = ${repositoryId} AND m.name = ANY(${names}) OFFSET 0))`;

/** `names`, with each repository under the name that it has now. */
export const presentNames = (holder: string, names: string) =>
  `CASE WHEN ${names} IS NOT NULL THEN ARRAY(SELECT coalesce(lower(r.full_name), listed.name)
     FROM unnest(${names}) WITH ORDINALITY AS listed (name, place)
       LEFT JOIN scope_bindings s ON s.holder = ${holder} AND s.name = listed.name
       LEFT JOIN github_repositories r ON r.id = s.repository_id AND coalesce(s.owner_id = r.owner_id, s.owner = lower(r.owner))
     ORDER BY place) END`;

const namesOf = (row: string) =>
  `LATERAL (VALUES (lower(${row}.owner || '/' || ${row}.name)), (lower(${row}.owner) || '/*')) AS key (name)`;

/** `seen` gives repositories as `r`, with the `place` of each. The first that has a name gets it. */
function bind(sql: Sql, seen: string, values: unknown[]) {
  return sql.query(
    `UPDATE scope_bindings s SET repository_id = CASE WHEN NOT s.is_wildcard THEN first.id END, owner_id = first.owner_id
     FROM (SELECT DISTINCT ON (u.holder, u.name) u.holder, u.name, r.id, r.owner_id
       FROM ${seen}, ${namesOf('r')}, scope_bindings u
       WHERE u.name = key.name AND u.owner_id IS NULL AND coalesce(u.repository_id, r.id) = r.id
         AND (r.owner_id IS NOT NULL OR (u.repository_id IS NULL AND NOT u.is_wildcard))
       ORDER BY u.holder, u.name, r.place) AS first
     WHERE (s.holder, s.name) = (first.holder, first.name) AND s.owner_id IS NULL AND coalesce(s.repository_id, first.id) = first.id`,
    values,
  );
}

/** In order of arrival, and under the names that their events gave. */
export async function bindAtFirstSight(sql: Sql, seen: NamedRepository[]): Promise<void> {
  await lockScopes(sql, '_shared');
  await bind(
    sql,
    `ROWS FROM (json_to_recordset($1) AS (id bigint, owner text, name text, owner_id bigint))
       WITH ORDINALITY AS r (id, owner, name, owner_id, place)`,
    [JSON.stringify(seen, ['id', 'owner', 'name', 'owner_id'])],
  );
}

/** For names that were bound before their owner's id was known. */
export async function followOwners(sql: Sql, renames: Rename[]): Promise<void> {
  for (const { id, old_name } of renames)
    await sql.query(
      `UPDATE scope_bindings SET owner_id = $1
       WHERE owner = lower($2) AND owner_id IS NULL AND (is_wildcard OR repository_id IS NOT NULL)`,
      [id, old_name],
    );
}

/** Needs `lockScopes`. A name that is bound stays so. */
export async function declareNames(sql: Sql, holder: string, names: string[]): Promise<void> {
  await sql.query(
    'INSERT INTO scope_bindings (holder, name) SELECT $1, unnest($2::text[]) ON CONFLICT DO NOTHING',
    [holder, names],
  );
  await bind(
    sql,
    `(SELECT id, owner, name, owner_id, row_number() OVER (ORDER BY named_at DESC NULLS LAST, id DESC) AS place
      FROM github_repositories WHERE NOT deleted) AS r`,
    [],
  );
}

/** Needs `lockScopes`. Gives each name to what has it now. One that nothing has keeps a repository that still exists. */
export async function rebindNames(sql: Sql, holder: string, names: string[] | null): Promise<void> {
  await sql.query(
    `UPDATE scope_bindings s SET repository_id = NULL, owner_id = NULL
     WHERE holder = $1 AND coalesce(name = ANY($2), true)
       AND (name IN (SELECT key.name FROM github_repositories r, ${namesOf('r')} WHERE NOT r.deleted)
         OR repository_id IN (SELECT id FROM github_repositories WHERE deleted))`,
    [holder, names],
  );
  await declareNames(sql, holder, names ?? []);
}

export async function forgetNames(sql: Sql, holder: string): Promise<void> {
  await sql.query('DELETE FROM scope_bindings WHERE holder = $1', [holder]);
}

/** The names of a scope that a repository outside it has taken. */
export async function findTakenNames(sql: Sql, holder: string, names: string[]): Promise<string[]> {
  const rows = await sql.query<{ name: string }>(
    `SELECT DISTINCT s.name FROM github_repositories r, ${namesOf('r')}, scope_bindings s
     WHERE s.holder = $1 AND s.name = ANY($2) AND s.name = key.name AND NOT r.deleted
       AND NOT ${covers('$1', '$2::text[]', 'r.id')} ORDER BY 1`,
    [holder, names],
  );
  return rows.map(({ name }) => name);
}

/** Whether a scope covers an event's repository, which is given as the event names it. */
export type Coverage = (
  scope: { holder: string; names: string[] },
  repository: { repositoryId: string | null; repository: string | null },
) => boolean;

export async function readCoverage(
  sql: Sql,
  holders: string[],
  events: Parameters<Coverage>[1][],
): Promise<Coverage> {
  const keysOf = (name: string | null) =>
    name === null ? [] : [name.toLowerCase(), name.toLowerCase().replace(/\/.*/s, '/*')];
  const rows = await sql.query<{ key: string; isMember: boolean; id: string | null }>(
    `SELECT holder || ' ' || name AS key, true AS "isMember", repository_id AS id FROM scope_members
     WHERE holder = ANY($1) AND repository_id = ANY($2)
     UNION ALL
     SELECT holder || ' ' || name, false, repository_id FROM scope_bindings
     WHERE holder = ANY($1) AND name = ANY($3) AND (repository_id IS NOT NULL OR owner_id IS NOT NULL)`,
    [
      holders,
      [...new Set(events.map(({ repositoryId }) => repositoryId))],
      [...new Set(events.flatMap(({ repository }) => keysOf(repository)))],
    ],
  );
  const members = rows.filter(({ isMember }) => isMember);
  const bound = new Map(rows.flatMap(({ key, isMember, id }) => (isMember ? [] : [[key, id]])));
  return ({ holder, names }, { repositoryId, repository }) =>
    members.some(
      ({ key, id }) =>
        id === repositoryId &&
        key.startsWith(`${holder} `) &&
        names.includes(key.slice(holder.length + 1)),
    ) ||
    // By name: an event from before a transfer, and one whose repository has no row.
    keysOf(repository).some((name) => {
      const key = `${holder} ${name}`;
      return names.includes(name) && (!bound.has(key) || bound.get(key) === repositoryId);
    });
}
