import type { Sql } from '../../../platform/postgres/database.js';
import { followRename, type Rename } from '../snapshots/rename.js';
import type { InstallationLink, RepositorySnapshot } from '../snapshots/repository.js';
import { newest } from '../snapshots/version.js';
import { followRenames } from './pull-requests.js';
import { readRenames } from './renames.js';
import { upsertNewest } from './upsert-newest.js';

const NAME = ['owner', 'name', 'url', 'owner_id', 'named_at', 'name_version'];

/**
 * Needs a transaction: a new name reaches the repository and its pull requests together. The name is
 * ordered on its own, since a renamed owner leaves the repository's time as it was.
 */
export async function upsertRepositories(
  sql: Sql,
  snapshots: RepositorySnapshot[],
  accountRenames: Rename[] = [],
): Promise<void> {
  if (snapshots.length === 0 && accountRenames.length === 0) return;
  const names = newest(snapshots.map((row) => ({ ...row, version: row.name_version })));
  // Takes the rows in the order of their ids, and spares those that stay as they are.
  const stale = await sql.query<{ id: string; full_name: string }>(
    `SELECT id, r.full_name FROM github_repositories r
     JOIN json_populate_recordset(NULL::github_repositories, $1) AS incoming USING (id)
     WHERE r.version < incoming.version OR r.name_version < incoming.name_version
     ORDER BY id FOR NO KEY UPDATE OF r`,
    [JSON.stringify([...newest(snapshots), ...names.map((row) => ({ ...row, version: '' }))])],
  );
  const written = await upsertNewest(sql, 'github_repositories', snapshots, NAME);
  const before = new Map(stale.map(({ id, full_name }) => [id, full_name]));
  const added = written.filter((id) => !before.has(id));
  const named = await sql.query<{ id: string; full_name: string }>(
    `UPDATE github_repositories r SET (${NAME.join()}) = (${NAME.map((column) => `n.${column}`).join()})
           FROM json_populate_recordset(NULL::github_repositories, $1) n
           WHERE r.id = n.id AND r.name_version < n.name_version RETURNING r.id, r.full_name`,
    [JSON.stringify(names)],
  );
  const renamed = named.filter(({ id, full_name }) => full_name !== before.get(id));
  const changed = [...added, ...renamed.map(({ id }) => id)];
  await followRenames(sql, [
    ...changed,
    ...(await followAccountRenames(sql, changed, accountRenames)),
  ]);
}

/** Gives these repositories, and those that `renames` reach, their owner's present name. Returns those that changed. */
async function followAccountRenames(sql: Sql, ids: string[], renames: Rename[]): Promise<string[]> {
  const known = ids.length + renames.length === 0 ? [] : await readRenames(sql);
  if (known.length === 0) return [];
  const rows = await sql.query<{
    id: string;
    owner: string;
    owner_id: string | null;
    named_at: Date | null;
  }>(
    `SELECT id, owner, owner_id, named_at FROM github_repositories
     WHERE owner = ANY($1) AND ($3 OR id = ANY($2)) ORDER BY id FOR NO KEY UPDATE`,
    [known.map(({ old_name }) => old_name), ids, renames.length > 0],
  );
  const changed = rows.flatMap(({ id, owner, owner_id, named_at }) => {
    const present = followRename({ id: owner_id, name: owner }, named_at, known);
    return present && present.name !== owner
      ? { id, owner: present.name, owner_id: present.id }
      : [];
  });
  await sql.query(
    `UPDATE github_repositories r SET owner = c.owner, owner_id = c.owner_id, updated_at = now(),
       url = rtrim(github_url_under(c.owner || '/' || r.name, r.url || '/'), '/')
     FROM json_populate_recordset(NULL::github_repositories, $1) c WHERE r.id = c.id`,
    [JSON.stringify(changed)],
  );
  return changed.map(({ id }) => id);
}

export async function linkInstallations(sql: Sql, links: InstallationLink[]): Promise<void> {
  if (links.length === 0) return;
  await sql.query(
    `UPDATE github_repositories r
     SET installation_id = link.installation_id, installation_version = link.version,
       updated_at = now()
     FROM json_populate_recordset(NULL::github_repositories, $1) AS link
     WHERE r.id = link.id AND r.installation_version < link.version`,
    [JSON.stringify(newest(links))],
  );
}
