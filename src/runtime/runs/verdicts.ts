import type { Sql } from '../../platform/postgres/database.js';
import { storableJson } from '../../platform/text/safe-text.js';
import type { Run, Verdict } from './run.js';

/** Keeps what a dry run would do, for the command to print. Does nothing in a real run. */
export async function recordVerdicts(sql: Sql, run: Run, verdicts: Verdict[]): Promise<void> {
  if (!run.dryRun || verdicts.length === 0) return;
  await sql.query(
    `INSERT INTO worker_run_verdicts (run_id, subject, verdict, detail)
     SELECT $1, subject, verdict, detail
     FROM jsonb_to_recordset($2) AS v (subject text, verdict text, detail text)
     ON CONFLICT DO NOTHING`,
    [run.runId, storableJson(verdicts)],
  );
}

export function listVerdicts(sql: Sql, runId: string): Promise<Required<Verdict>[]> {
  return sql.query(
    'SELECT subject, verdict, detail FROM worker_run_verdicts WHERE run_id = $1 ORDER BY sequence',
    [runId],
  );
}
