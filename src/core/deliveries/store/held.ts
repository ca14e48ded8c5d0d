import type { Sql } from '../../../platform/postgres/database.js';
import type { Delivery } from '../rules/delivery.js';

// Every way out of `held` is in this file.

export interface HeldVerdict {
  id: string;
  verdict: 'release' | 'refuse';
}

// GitHub adds ranges, and may use one before we know it. So only a list that is newer than the
// delivery can refuse it. $1 is whether the check is still on.
const VERDICTS = `
  SELECT d.id, CASE WHEN released THEN 'release' ELSE 'refuse' END AS verdict
  FROM github_deliveries d
  LEFT JOIN github_hook_ranges r ON true,
  LATERAL (SELECT NOT $1 OR r.ranges IS NULL OR d.held_from <<= ANY(r.ranges) AS released) AS covered
  WHERE d.state = 'held' AND d.held_from IS NOT NULL AND (released OR r.fetched_at > d.received_at)
  ORDER BY d.sequence LIMIT $2`;

export function previewHeldVerdicts(
  sql: Sql,
  checkIsOn: boolean,
  limit: number,
): Promise<HeldVerdict[]> {
  return sql.query(VERDICTS, [checkIsOn, limit]);
}

/** Releases or refuses the deliveries that have a verdict. The others stay held. */
export function applyHeldVerdicts(
  sql: Sql,
  checkIsOn: boolean,
  limit: number,
): Promise<HeldVerdict[]> {
  return sql.query(
    `WITH decided AS (${VERDICTS} FOR UPDATE OF d SKIP LOCKED)
     UPDATE github_deliveries d SET
       state = CASE verdict WHEN 'release' THEN 'pending' ELSE 'dead' END,
       released_at = CASE verdict WHEN 'release' THEN now() END,
       dead_at = CASE verdict WHEN 'refuse' THEN now() END,
       reason = CASE verdict WHEN 'refuse' THEN 'It came from ' || host(held_from)
         || ', outside GitHub''s address ranges. If that is a proxy of yours, add it to'
         || ' addressCheck.trustedProxies.' END
     FROM decided WHERE d.id = decided.id
     RETURNING d.id, verdict`,
    [checkIsOn, limit],
  );
}

/** Of these ids, those that the address check holds or has refused. */
export async function findUntrusted(sql: Sql, ids: string[]): Promise<Set<string>> {
  const rows = await sql.query<{ id: string }>(
    'SELECT id FROM github_deliveries WHERE id = ANY($1) AND held_from IS NOT NULL AND released_at IS NULL',
    [ids],
  );
  return new Set(rows.map(({ id }) => id));
}

/** A copy from a trusted address takes the place of one from outside, or it would be lost with it. */
export async function replaceUntrusted(sql: Sql, delivery: Delivery): Promise<void> {
  const { id, event, source, encoding, headers, body } = delivery;
  await sql.query(
    `UPDATE github_deliveries SET state = 'pending', reason = NULL, dead_at = NULL, released_at = now(),
       event = $2, source = $3, encoding = $4, headers = $5, body = $6
     WHERE id = $1 AND held_from IS NOT NULL AND released_at IS NULL AND state IN ('held', 'dead')`,
    [id, event, source, encoding, headers, body],
  );
}
