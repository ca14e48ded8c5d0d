import type { Sql } from '../../../platform/postgres/database.js';
import { bindAtFirstSight, followOwners } from '../../scopes/store.js';
import type { CoverageChange } from '../snapshots/access.js';
import { followRename, type Rename } from '../snapshots/rename.js';
import type {
  InstallationLink,
  NamedRepository,
  RepositorySnapshot,
} from '../snapshots/repository.js';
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
  formerNames: NamedRepository[] = [],
): Promise<void> {
  if (snapshots.length === 0 && accountRenames.length === 0) return;
  const names = newest(snapshots.map((row) => ({ ...row, version: row.name_version })));
  // Takes the rows in the order of their ids, and spares those that stay as they are.
  const stale = await sql.query<{ id: string; full_name: string; learnsOwner: boolean }>(
    `SELECT id, r.full_name, r.owner_id IS NULL AND incoming.owner_id IS NOT NULL AS "learnsOwner" FROM github_repositories r
     JOIN json_populate_recordset(NULL::github_repositories, $1) AS incoming USING (id)
     WHERE r.version < incoming.version OR r.name_version < incoming.name_version
     ORDER BY id FOR NO KEY UPDATE OF r`,
    [JSON.stringify([...newest(snapshots), ...names.map((row) => ({ ...row, version: '' }))])],
  );
  const written = await upsertNewest(sql, 'github_repositories', snapshots, { onlyIfNew: NAME });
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
  if (changed.length + formerNames.length > 0 || stale.some(({ learnsOwner }) => learnsOwner))
    await bindAtFirstSight(sql, [...formerNames, ...snapshots]);
  await followOwners(sql, accountRenames);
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

/** An event from after a repository left its installation shows that it is back. */
export async function linkInstallations(sql: Sql, links: InstallationLink[]): Promise<void> {
  if (links.length === 0) return;
  const seenAt = new Map<string, string>();
  for (const { id, seen_at } of links)
    if (seen_at !== null && seen_at > (seenAt.get(id) ?? '')) seenAt.set(id, seen_at);
  const isNewer = 'r.installation_version < link.version';
  const isBack = `link.seen_at > r.uninstalled_at OR (${isNewer} AND link.installation_id <> r.installation_id)`;
  await sql.query(
    `UPDATE github_repositories r
     SET installation_id = CASE WHEN ${isNewer} THEN link.installation_id ELSE r.installation_id END,
       installation_version = greatest(r.installation_version, link.version),
       uninstalled_at = CASE WHEN (${isBack}) IS NOT TRUE THEN r.uninstalled_at END,
       unwatched_until = CASE WHEN r.uninstalled_at IS NOT NULL AND (${isBack}) THEN now() ELSE r.unwatched_until END,
       updated_at = now()
     FROM json_to_recordset($1) AS link (id bigint, installation_id bigint, version text COLLATE "C", seen_at timestamptz)
     WHERE r.id = link.id AND (${isNewer} OR link.seen_at > r.uninstalled_at)`,
    [JSON.stringify(newest(links).map((link) => ({ ...link, seen_at: seenAt.get(link.id) })))],
  );
}

/** These events carry no time of their own, so they count in the order in which they were received. */
export async function recordCoverage(sql: Sql, changes: CoverageChange[]): Promise<void> {
  for (const { installationId, repositoryIds, isCovered, at } of changes) {
    const set = !isCovered
      ? 'uninstalled_at = $3'
      : `unwatched_until = $3${repositoryIds ? ', uninstalled_at = NULL' : ''}`;
    await sql.query(
      `UPDATE github_repositories SET ${set}
       WHERE coalesce(installation_id = $1, $2::bigint[] IS NOT NULL) AND coalesce(id = ANY($2), true)
         AND coalesce(greatest(uninstalled_at, unwatched_until) <= $3, true)`,
      [installationId, repositoryIds, at],
    );
  }
}

/** Why nothing can be done in the repository `r`, or null. */
export const WHY_INACTIVE = `CASE WHEN r.deleted THEN 'is deleted' WHEN r.archived THEN 'is archived'
  WHEN r.uninstalled_at IS NOT NULL THEN 'was taken out of the App''s installation'
  ELSE (SELECT CASE WHEN i.deleted THEN 'no longer has the App installed' WHEN i.suspended_at IS NOT NULL THEN 'has the App suspended' END
    FROM github_installations i WHERE i.id = r.installation_id) END`;
