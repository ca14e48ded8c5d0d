import { MAX_EVENTS } from '../../../../contracts/bots.js';
import type { Sql } from '../../../../platform/postgres/database.js';
import { isActive, takes } from '../../registry/store/scope.js';
import { subjectOf } from '../../subjects/kinds.js';
import type { Wake } from '../rules/wake.js';

/** The PostgreSQL channel that ends a bot's waiting claim. Its payload is the bot's name. */
export const BOTS_CHANNEL = 'hookwarden_bots';

/** For the queue's row `q`. A lease runs on, and so does a backoff, or a bot would spin on its own events. */
export const WAKE_ROW = `woken = true, is_parked = false, given_up_at = NULL, due_at = CASE WHEN q.claim_token IS NOT NULL THEN q.due_at
  ELSE greatest(q.backoff_until, least(q.due_at, now())) END`;

/**
 * Needs a transaction, which must take no other contended lock after it. Gives the reasons that any bot
 * wakes on and its kinds as `on issue`, or null if there is no bot.
 */
export async function lockForWaking(sql: Sql): Promise<string[] | null> {
  const [row] = await sql.query<{ kinds: string[] | null }>(
    'SELECT bots_lock_for_waking() AS kinds',
  );
  return row?.kinds ?? null;
}

/** Needs `lockForWaking`. */
export async function enqueue(sql: Sql, wakes: Wake[]): Promise<void> {
  if (wakes.length === 0) return;
  // A delivery from before a bot existed may be recovered or replayed. Its slash command is over.
  const isRecent = `coalesce(w."receivedAt" > b.created_at - interval '1 min', true)`;
  // Or a busy base branch would push the comments out of a waiting row's events.
  const replacesPush = `coalesce(q.kind = 'pull_request' AND q.events -> -1 ->> 'event' = 'push' AND excluded.events -> 0 ->> 'event' = 'push'
    AND (q.claim_token IS NULL OR q.event_count > q.claimed_event_count), false)`;
  // Or filling the gaps of a new repository would give a whole sweep the place and the limits of fresh events.
  const continuesSweep = `CASE WHEN w."isCorrection" THEN (
    SELECT NOT is_fresh AND (woken OR (saw_gap AND (given -> 'isFresh')::boolean IS NOT TRUE))
    FROM bot_queue WHERE bot = b.name AND subject_id = woken_id AND kind = w.kind) END`;
  const latest = (events: string) =>
    `jsonb_path_query_array(${events}, '$[last - ${MAX_EVENTS - 1} to last]')`;
  await sql.query(
    `WITH woken AS (
       INSERT INTO bot_queue AS q (bot, kind, subject_id, repository_id, events, event_count, is_fresh)
       SELECT b.name, w.kind, woken_id, p.repository_id,
         ${latest(`coalesce(jsonb_agg(event ORDER BY ordinality) FILTER (WHERE event IS NOT NULL AND ${isRecent}), '[]')`)},
         count(event) FILTER (WHERE ${isRecent}), bool_or(w."isSweep" IS NOT TRUE AND ${continuesSweep} IS NOT TRUE)
       FROM ROWS FROM (jsonb_to_recordset($1) AS (kind text, ids bigint[], reasons text[], "receivedAt" timestamptz, event jsonb, "except" text,
           "only" text, "ifSawGap" boolean, "isSweep" boolean, "isCorrection" boolean, writer text, actor text, "isComment" boolean))
           WITH ORDINALITY AS w,
         unnest(w.ids) AS woken_id,
         LATERAL (SELECT * FROM (${subjectOf('w.kind', 'woken_id')}) p WHERE ${isActive('p.repository_id')} LIMIT 1) AS p,
         bots b
       WHERE w.kind = ANY(b.kinds) AND coalesce(reasons && b.wake_on, true) AND b.name IS DISTINCT FROM w."except"
         AND (p.is_open OR ${isRecent}) AND ${takes('p.repository_id')}
         AND b.name = coalesce(w."only", b.name)
         AND (CASE WHEN writer IS NOT NULL THEN writer = coalesce(b.writes_as, b.name) AND actor = b.app_login
           ELSE "isComment" AND event ->> 'sender' = b.app_login END) IS NOT TRUE
         AND (w."ifSawGap" IS NOT TRUE
           OR NOT EXISTS (SELECT FROM bot_queue WHERE bot = b.name AND subject_id = woken_id AND kind = w.kind AND NOT saw_gap))
       GROUP BY b.name, w.kind, woken_id, p.repository_id
       ON CONFLICT (bot, subject_id, kind) DO UPDATE SET ${WAKE_ROW}, is_fresh = q.is_fresh OR excluded.is_fresh,
         events = ${latest(`CASE WHEN ${replacesPush} THEN q.events - -1 ELSE q.events END || excluded.events`)},
         event_count = q.event_count + excluded.event_count - ${replacesPush}::int
       RETURNING bot)
     SELECT pg_notify('${BOTS_CHANNEL}', bot) FROM woken GROUP BY bot`,
    [JSON.stringify(wakes)],
  );
}
