import type { Sql } from '../../platform/postgres/database.js';

/** A SQL migration makes each one owed, by giving it a row in `background_migrations`. */
export type MigrationName = 'reread-deliveries' | 'sort-forwards' | 'drain-replaced-queue';

export interface UnfinishedMigration {
  name: MigrationName;
  /** How long ago it became owed. */
  ageMs: number;
}

/** SQL for whether the migration has work left. */
export const isUnfinished = (name: MigrationName) =>
  `EXISTS (SELECT FROM background_migrations WHERE name = '${name}' AND done_at IS NULL)`;

export async function hasFinished(sql: Sql, name: MigrationName): Promise<boolean> {
  return (await sql.query(`SELECT WHERE ${isUnfinished(name)}`)).length === 0;
}

export function listUnfinished(sql: Sql): Promise<UnfinishedMigration[]> {
  return sql.query(
    `SELECT name, date_part('epoch', now() - created_at) * 1000 AS "ageMs"
     FROM background_migrations WHERE done_at IS NULL`,
  );
}

export async function markDone(sql: Sql, name: MigrationName): Promise<void> {
  await sql.query(
    'UPDATE background_migrations SET done_at = now() WHERE name = $1 AND done_at IS NULL',
    [name],
  );
}

/** Makes the migration this transaction's. False if another process is at it. */
export async function lockMigration(sql: Sql, name: MigrationName): Promise<boolean> {
  const rows = await sql.query(
    'SELECT FROM background_migrations WHERE name = $1 FOR UPDATE SKIP LOCKED',
    [name],
  );
  return rows.length > 0;
}

/** Takes the oldest deliveries off the migration's list. One that is over the byte limit comes alone. */
export async function takeDeliveries(
  sql: Sql,
  name: MigrationName,
  limits: { rows: number; bytes: number },
): Promise<string[]> {
  const rows = await sql.query<{ id: string }>(
    `WITH first AS (
       SELECT sequence, coalesce((SELECT octet_length(body) FROM github_deliveries WHERE id = delivery_id), 0) AS bytes
       FROM deliveries_to_migrate WHERE migration = $1 ORDER BY sequence LIMIT $2),
     taken AS (
       DELETE FROM deliveries_to_migrate WHERE migration = $1 AND sequence = ANY(ARRAY(
         SELECT sequence FROM (
           SELECT sequence, sum(bytes) OVER (ORDER BY sequence) - bytes AS before FROM first) AS sized
         WHERE before < $3))
       RETURNING sequence, delivery_id)
     SELECT delivery_id AS id FROM taken ORDER BY sequence`,
    [name, limits.rows, limits.bytes],
  );
  return rows.map(({ id }) => id);
}

export async function countSkipped(sql: Sql, name: MigrationName): Promise<void> {
  await sql.query('UPDATE background_migrations SET skipped = skipped + 1 WHERE name = $1', [name]);
}
