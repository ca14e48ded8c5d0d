import type { Sql } from '../../../platform/postgres/database.js';
import type { StateConflict } from '../snapshots/event.js';

/** `maintenance` asks GitHub about these. One that is noted again is due again. */
export async function recordConflicts(sql: Sql, conflicts: StateConflict[]): Promise<void> {
  if (conflicts.length === 0) return;
  await sql.query(
    `WITH given AS (SELECT DISTINCT kind, id FROM json_populate_recordset(NULL::github_state_conflicts, $1)),
       marked AS (UPDATE github_pull_requests SET conflict_at = clock_timestamp()
         WHERE id = ANY(ARRAY(SELECT id FROM given WHERE kind = 'pull_request'))),
       marked_issues AS (UPDATE github_issues SET conflict_at = clock_timestamp()
         WHERE id = ANY(ARRAY(SELECT id FROM given WHERE kind = 'issue')))
     INSERT INTO github_state_conflicts (kind, id) SELECT * FROM given ORDER BY kind, id
     ON CONFLICT (kind, id) DO UPDATE SET next_check_at = now(), check_count = 0`,
    [JSON.stringify(conflicts)],
  );
}
