import type { Sql } from '../../../platform/postgres/database.js';
import type { AccessChange, Role } from '../snapshots/access.js';

/** Without an id, it is whoever has the login now. */
export interface User {
  login: string;
  userId: string | null;
}

export async function storePermissions(
  sql: Sql,
  repositoryId: string | null,
  answers: (User & { role: Role | null })[],
): Promise<{ changed: boolean }> {
  if (answers.length === 0 || repositoryId === null) return { changed: false };
  const [row] = await sql.query<{ changed: boolean }>(
    `WITH given AS (SELECT DISTINCT ON (1, 2) lower(login) AS login, coalesce("userId", 0) AS user_id, role
         FROM json_to_recordset($2) AS g (login text, "userId" bigint, role text) ORDER BY 1, 2),
       forgotten AS (DELETE FROM github_permissions
         WHERE repository_id = $1 AND (login, user_id) IN (SELECT login, user_id FROM given WHERE role IS NULL)),
       stored AS (INSERT INTO github_permissions SELECT $1, * FROM given WHERE role IS NOT NULL
         ON CONFLICT (repository_id, login, user_id) DO UPDATE SET role = excluded.role, asked_at = now())
     SELECT EXISTS (SELECT FROM given JOIN github_permissions old USING (login, user_id)
       WHERE old.repository_id = $1 AND old.role <> given.role) AS changed`,
    [repositoryId, JSON.stringify(answers)],
  );
  return { changed: row?.changed ?? false };
}

/** Returns the open pull requests that those users have reviewed. */
export async function forgetPermissions(sql: Sql, changes: AccessChange[]): Promise<string[]> {
  if (changes.length === 0) return [];
  const rows = await sql.query<{ id: string }>(
    `WITH gone AS (
       DELETE FROM github_permissions k USING json_to_recordset($1) AS c ("repositoryId" bigint, "userId" bigint, login text)
       WHERE coalesce(k.repository_id = c."repositoryId", true)
         AND coalesce(k.user_id = c."userId" OR k.login = lower(c.login), c.login IS NULL)
       RETURNING k.repository_id, k.login)
     SELECT DISTINCT p.id FROM gone JOIN github_pull_requests p USING (repository_id)
       JOIN github_reviews v ON v.pull_request_id = p.id AND lower(v.author) = gone.login
     WHERE p.state = 'open'`,
    [JSON.stringify(changes)],
  );
  return rows.map(({ id }) => id);
}
