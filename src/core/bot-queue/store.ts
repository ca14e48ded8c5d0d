import type { Sql } from '../../platform/postgres/database.js';
import { MAX_EVENTS, type Wake } from './rules/wake.js';

/** The PostgreSQL channel that ends a bot's waiting claim. Its payload is the bot's name. */
export const BOTS_CHANNEL = 'hookwarden_bots';

/** Whether the pull request `p` is one that the bot `b` works on. */
export const IN_SCOPE = `(b.repositories IS NULL OR lower(p.repository) = ANY(b.repositories))`;

/** For the queue's row `q`. A lease runs on, and so does a backoff, or a bot would spin on its own events. */
export const WAKE_ROW = `woken = true, due_at = CASE WHEN q.claim_token IS NOT NULL THEN q.due_at
  ELSE greatest(q.backoff_until, least(q.due_at, now())) END`;

export async function hasNamedBots(sql: Sql): Promise<boolean> {
  return (await sql.query('SELECT FROM bots LIMIT 1')).length > 0;
}

/** Needs a transaction, which must take no other contended lock after it. False if there is no bot. */
export async function lockForWaking(sql: Sql): Promise<boolean> {
  const [row] = await sql.query<{ any: boolean }>('SELECT bots_lock_for_waking() AS any');
  return row?.any ?? false;
}

const matching = (condition: string) =>
  `SELECT id, repository_id, repository, state FROM github_pull_requests WHERE ${condition}`;

/** Call it last in the transaction that wrote what the bots are to see, so that no wake-up is lost. */
export async function wakeBots(sql: Sql, wakes: Wake[]): Promise<void> {
  if (wakes.length === 0 || !(await lockForWaking(sql))) return;
  // A delivery from before a bot existed may be read again after an upgrade. Its slash command is over.
  const isRecent = `coalesce(w."receivedAt" > b.created_at - interval '1 min', true)`;
  await sql.query(
    `WITH given AS (
       SELECT * FROM ROWS FROM (jsonb_to_recordset($1) AS (kind text, "repositoryId" bigint, "pullRequestId" bigint,
         number int, "headSha" text, "baseRef" text, "receivedAt" timestamptz, event jsonb, "except" text)) WITH ORDINALITY
       WHERE kind IS NULL OR kind = ANY(ARRAY(SELECT unnest(wake_on) FROM bots))
     ), woken AS (
       INSERT INTO bot_queue AS q (bot, pull_request_id, repository_id, events, event_count)
       SELECT b.name, p.id, p.repository_id,
         jsonb_path_query_array(
           coalesce(jsonb_agg(event ORDER BY ordinality) FILTER (WHERE event IS NOT NULL AND ${isRecent}), '[]'),
           '$[last - ${MAX_EVENTS - 1} to last]'),
         count(event) FILTER (WHERE ${isRecent})
       FROM given w,
         LATERAL (${matching('w."pullRequestId" IS NOT NULL AND id = w."pullRequestId"')}
           UNION ALL ${matching(`w.number IS NOT NULL AND number = w.number AND repository_id = w."repositoryId"`)}
           UNION ALL ${matching(`w."headSha" IS NOT NULL AND state = 'open' AND head_sha = w."headSha" AND repository_id + 0 = w."repositoryId"`)}
           UNION ALL ${matching(`w."baseRef" IS NOT NULL AND state = 'open' AND base_ref = w."baseRef" AND repository_id = w."repositoryId"`)}
           OFFSET 0) AS p,
         bots b
       WHERE ${IN_SCOPE} AND (kind IS NULL OR kind = ANY(b.wake_on)) AND b.name IS DISTINCT FROM w."except"
         AND (p.state = 'open' OR ${isRecent})
         AND (kind = 'comments' AND event ->> 'sender' = b.app_login) IS NOT TRUE
       GROUP BY b.name, p.id, p.repository_id
       ON CONFLICT (bot, pull_request_id) DO UPDATE SET ${WAKE_ROW},
         events = jsonb_path_query_array(q.events || excluded.events, '$[last - ${MAX_EVENTS - 1} to last]'),
         event_count = q.event_count + excluded.event_count
       RETURNING bot)
     SELECT pg_notify('${BOTS_CHANNEL}', bot) FROM woken GROUP BY bot`,
    [JSON.stringify(wakes)],
  );
}
