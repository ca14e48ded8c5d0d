import type { Sql } from '../../../platform/postgres/database.js';
import type { InstallationLink, RepositorySnapshot } from '../snapshots/repository.js';
import { newest } from '../snapshots/version.js';
import { followRenames } from './pull-requests.js';
import { upsertNewest } from './upsert-newest.js';

/** Needs a transaction: a new name reaches the repository and its pull requests together. */
export async function upsertRepositories(sql: Sql, snapshots: RepositorySnapshot[]): Promise<void> {
  const rows = newest(snapshots);
  if (rows.length === 0) return;
  // The lock keeps each name as we saw it until the upsert.
  const before = await sql.query<{ id: string; renamed: boolean }>(
    `SELECT id, (r.owner, r.name) <> (incoming.owner, incoming.name) AS renamed
     FROM github_repositories r
     JOIN json_populate_recordset(NULL::github_repositories, $1) AS incoming USING (id)
     WHERE r.version < incoming.version
     ORDER BY id FOR NO KEY UPDATE OF r`,
    [JSON.stringify(rows)],
  );
  const sameName = new Set(before.filter(({ renamed }) => !renamed).map(({ id }) => id));
  const written = await upsertNewest(sql, 'github_repositories', rows);
  await followRenames(
    sql,
    written.filter((id) => !sameName.has(id)),
  );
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
