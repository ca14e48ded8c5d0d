/** Puts every stored delivery on the migration's list, as the upgrade does with those that need it. */
export const oweMigration = (db, name) =>
  db.query(
    `WITH listed AS (INSERT INTO deliveries_to_migrate SELECT $1, sequence, id FROM github_deliveries)
     UPDATE background_migrations SET done_at = NULL WHERE name = $1`,
    [name],
  );

export const recordOf = async (db, name) =>
  (
    await db.query(
      'SELECT done_at IS NOT NULL AS done, skipped FROM background_migrations WHERE name = $1',
      [name],
    )
  )[0];
