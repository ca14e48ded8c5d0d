import type { Sql } from '../../../platform/postgres/database.js';
import { REPAIR_EVENT, type Subscriber } from '../rules/repair-event.js';

/** For each repair: the table of its subject, its key in the payload, and that row `s` as GitHub would give it. */
const REPAIRS = {
  idle_retry: {
    table: 'github_pull_requests',
    key: 'pull_request',
    fields: `'number', number, 'title', title, 'state', state, 'html_url', s.url, 'idle_retry_count', idle_retry_count,
      'head', json_build_object('ref', head_ref, 'sha', head_sha), 'base', json_build_object('ref', base_ref)`,
  },
  job_reaped: {
    table: 'runner_jobs',
    key: 'workflow_job',
    fields: `'run_id', run_id, 'name', s.name, 'labels', labels, 'status', status, 'conclusion', conclusion, 'html_url', s.url`,
  },
  run_corrected: {
    table: 'github_workflow_runs',
    key: 'workflow_run',
    fields: `'name', s.name, 'run_attempt', run_attempt, 'status', status, 'conclusion', conclusion,
      'head_branch', head_branch, 'head_sha', head_sha, 'html_url', s.url`,
  },
} as const;

/**
 * Stores an event for each repaired row, if any destination asks for repairs. Call it in the repair's
 * transaction. It is a pending delivery like any other, so it is forwarded and replayed as one.
 */
export async function publishRepairEvents(
  sql: Sql,
  destinations: readonly Subscriber[],
  action: keyof typeof REPAIRS,
  ids: string[],
): Promise<void> {
  const asked = destinations.some(
    ({ events }) => events.includes(REPAIR_EVENT) || events.includes(`${REPAIR_EVENT}.${action}`),
  );
  if (!asked || ids.length === 0) return;
  const { table, key, fields } = REPAIRS[action];
  // PostgreSQL writes the JSON, so that ids above 2^53 are exact.
  await sql.query(
    `INSERT INTO github_deliveries (id, event, source, body)
     SELECT gen_random_uuid(), $2, 'repair', convert_to((
       jsonb_build_object('action', $3::text, '${key}', json_build_object('id', s.id, ${fields}))
       || jsonb_strip_nulls(jsonb_build_object(
         'repository', CASE WHEN r.id IS NOT NULL THEN jsonb_build_object(
           'id', r.id, 'name', r.name, 'full_name', r.full_name, 'owner', json_build_object('login', r.owner)) END,
         'installation', CASE WHEN r.installation_id IS NOT NULL THEN json_build_object('id', r.installation_id) END))
     )::text, 'UTF8')
     FROM ${table} s LEFT JOIN github_repositories r ON r.id = s.repository_id
     WHERE s.id = ANY($1) ORDER BY s.id`,
    [ids, REPAIR_EVENT, action],
  );
}
