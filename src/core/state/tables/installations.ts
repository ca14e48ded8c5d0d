import type { Sql } from '../../../platform/postgres/database.js';
import type { InstallationSnapshot } from '../snapshots/installation.js';
import { upsertNewest } from './upsert-newest.js';

export async function upsertInstallations(
  sql: Sql,
  snapshots: InstallationSnapshot[],
): Promise<void> {
  await upsertNewest(sql, 'github_installations', snapshots);
}

export async function anyActiveInstallation(sql: Sql): Promise<string | undefined> {
  const [row] = await sql.query<{ id: string }>(
    'SELECT id FROM github_installations WHERE NOT deleted AND suspended_at IS NULL ORDER BY id LIMIT 1',
  );
  return row?.id;
}
