import type { Database, Sql } from '../../../platform/postgres/database.js';
import type { RepositorySnapshot } from '../snapshots/repository.js';
import { upsertRepositories } from './repositories.js';

export interface WatchedRepository {
  /** As the settings have it, in lower case. */
  name: string;
  id: string;
  /** As GitHub has it now. */
  fullName: string;
  installationId: string | null;
  cursor: Date | null;
  etag: string | null;
}

/** Those of these names that have ever validated. */
export function findWatched(sql: Sql, names: string[]): Promise<WatchedRepository[]> {
  return sql.query(
    `SELECT w.name, w.repository_id AS id, coalesce(r.full_name, w.name) AS "fullName",
       r.installation_id AS "installationId", issues_cursor AS cursor, issues_etag AS etag
     FROM watched_repositories w LEFT JOIN github_repositories r ON r.id = w.repository_id
     WHERE w.name = ANY($1)`,
    [names],
  );
}

/** If the name now belongs to another repository, polling starts over. */
export function recordValidation(
  db: Database,
  name: string,
  repository: RepositorySnapshot,
): Promise<void> {
  return db.transaction(async (sql) => {
    await upsertRepositories(sql, [repository]);
    await sql.query(
      `INSERT INTO watched_repositories AS w (name, repository_id) VALUES ($1, $2)
       ON CONFLICT (name) DO UPDATE SET repository_id = $2, validated_at = now(),
         issues_cursor = CASE WHEN w.repository_id = $2 THEN w.issues_cursor END,
         issues_etag = CASE WHEN w.repository_id = $2 THEN w.issues_etag END`,
      [name, repository.id],
    );
  });
}

/** The cursor never goes back, so two polls that overlap do no harm. */
export async function saveIssueCursor(
  sql: Sql,
  { name, id }: WatchedRepository,
  cursor: Date | null,
  etag: string | null,
): Promise<void> {
  await sql.query(
    `UPDATE watched_repositories SET issues_cursor = greatest(issues_cursor, $3), issues_etag = $4
     WHERE name = $1 AND repository_id = $2`,
    [name, id, cursor, etag],
  );
}
