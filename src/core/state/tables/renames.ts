import type { Sql } from '../../../platform/postgres/database.js';
import { followRename, type Named, type Rename } from '../snapshots/rename.js';

// GitHub sends one event for a renamed label or account, and none for what bears the name. So renames
// are kept, and applied both to the rows that we have and to those that a late event writes.

export async function recordRenames(sql: Sql, renames: Rename[]): Promise<void> {
  if (renames.length === 0) return;
  await sql.query(
    `INSERT INTO github_renames SELECT * FROM json_populate_recordset(NULL::github_renames, $1)
     ON CONFLICT DO NOTHING`,
    [JSON.stringify(renames)],
  );
}

/** `ids` are of labels' repositories. With none, it reads the renames of accounts. */
export function readRenames(sql: Sql, ids?: (string | null)[]): Promise<Rename[]> {
  return ids
    ? sql.query('SELECT * FROM github_renames WHERE repository_id = ANY($1)', [[...new Set(ids)]])
    : sql.query('SELECT * FROM github_renames WHERE repository_id IS NULL');
}

interface Labelled {
  id: string;
  repository_id: string | null;
  labels: string[];
}

/**
 * Gives labels their present names: in the rows of `written`, and wherever `renames` reach. Returns
 * the rows that changed. Call `lockForLabels` before the rows are written.
 */
export async function followLabelRenames(
  sql: Sql,
  table: 'github_pull_requests' | 'github_issues',
  { written, renames, known }: { written: Labelled[]; renames: Rename[]; known: Rename[] },
): Promise<{ id: string; state: string }[]> {
  if (known.length === 0) return [];
  const rows = await sql.query<
    Labelled & {
      state: string;
      label_ids: Named[] | null;
      github_updated_at: Date | null;
    }
  >(
    `SELECT id, repository_id, state, labels, label_ids, github_updated_at FROM ${table}
     WHERE (id = ANY($1) OR repository_id = ANY($2)) AND labels && $3 ORDER BY id FOR NO KEY UPDATE`,
    [
      written.map(({ id }) => id),
      renames.map(({ repository_id }) => repository_id),
      known.map(({ old_name }) => old_name),
    ],
  );
  const changed = rows.flatMap(
    ({ id, repository_id, state, labels, label_ids, github_updated_at }) => {
      const own = known.filter((rename) => rename.repository_id === repository_id);
      const present = labels.flatMap((name, index) => {
        // 0.1.0 wrote `labels` alone.
        const label = label_ids?.[index]?.name === name ? label_ids[index] : { id: null, name };
        return followRename(label, github_updated_at, own) ?? [];
      });
      const names = present.map(({ name }) => name);
      if (JSON.stringify(names) === JSON.stringify(labels)) return [];
      return { id, state, labels: names, label_ids: present };
    },
  );
  if (changed.length === 0) return [];
  await sql.query(
    `UPDATE ${table} t SET labels = c.labels, label_ids = c.label_ids
     FROM json_populate_recordset(NULL::${table}, $1) c WHERE t.id = c.id`,
    [JSON.stringify(changed)],
  );
  return changed;
}

/**
 * Returns the renames that concern these rows' repositories. A batch with a rename waits for those
 * that are writing labels there, and they for it, so that one of the two sees what the other wrote.
 */
export async function lockForLabels(
  sql: Sql,
  written: Labelled[],
  renames: Rename[],
): Promise<Rename[]> {
  const ids = [...written.filter(({ labels }) => labels.length > 0), ...renames].flatMap(
    ({ repository_id }) => repository_id ?? [],
  );
  if (ids.length === 0) return [];
  const mode = renames.length > 0 ? 'UPDATE' : 'KEY SHARE';
  await sql.query(`SELECT FROM github_repositories WHERE id = ANY($1) ORDER BY id FOR ${mode}`, [
    ids,
  ]);
  return readRenames(sql, ids);
}
