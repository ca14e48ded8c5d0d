import type { Refusal, Wish } from '../../../../contracts/wishes.js';
import type { Sql } from '../../../../platform/postgres/database.js';
import { IS_OPEN, SUBJECT_NAME } from '../../subjects/kinds.js';

// The table `bot_wishes`, as the calls and the reports see it.

export const WISHES_CHANNEL = 'hookwarden_wishes';
export const SWEEP = 2;

export interface WishRow {
  field: string;
  key: string;
  value: Wish;
  place: number;
  repeats: boolean;
}

/**
 * More parts for a statement whose `ended` has the rows of the calls that succeeded. `rows` is SQL for the JSON
 * of their `WishRow`s, each with its call's `token`. A refusal ends once the bot knows it, and wants that no more.
 */
export const storingWishes = (rows: string) => `
  wanted AS (SELECT * FROM json_to_recordset(${rows}) AS w (token text, field text, key text, value jsonb, place int, repeats boolean)),
  told AS (UPDATE bot_wishes w SET refusal = NULL, refusals = 0 FROM ended e
    WHERE e.given ? 'hasRefusals' AND (w.bot, w.subject_id, w.kind) = (e.bot, e.subject_id, e.kind)
      AND w.refusal IS NOT NULL AND w.due_at IS NULL AND w.refused_at < e.claimed_at
      AND NOT EXISTS (SELECT FROM wanted WHERE (token, field, key) = (e.ended_claim_token::text, w.field, w.key))),
  wished AS (
    INSERT INTO bot_wishes AS w (subject_id, kind, bot, field, key, repository_id, installation_id, value, claim_token,
      head_sha, priority, place, due_at, waiting_since, call_id)
    SELECT subject_id, kind, bot, field, key, repository_id,
      (SELECT installation_id FROM github_repositories r WHERE r.id = repository_id), value, ended_claim_token, given ->> 'headSha',
      CASE WHEN field = 'merge' THEN 0 WHEN (given -> 'isFresh')::boolean THEN 1 ELSE ${SWEEP} END, place, now(), now(), call_id
    FROM ended JOIN wanted ON token = ended_claim_token::text
    ON CONFLICT (subject_id, kind, bot, field, key) DO UPDATE SET
      (installation_id, value, claim_token, head_sha, place, call_id, due_at) =
        (excluded.installation_id, excluded.value, excluded.claim_token, excluded.head_sha, excluded.place, excluded.call_id, now()),
      priority = least(excluded.priority, CASE WHEN w.due_at IS NOT NULL THEN w.priority END),
      waiting_since = CASE WHEN excluded.priority < w.priority THEN now() ELSE coalesce(w.waiting_since, now()) END
    WHERE w.due_at IS NOT NULL OR (w.value, w.head_sha) IS DISTINCT FROM (excluded.value, excluded.head_sha)
      OR w.field IN (SELECT field FROM wanted WHERE repeats)
    RETURNING 1)`;

export const NOTIFY_WRITER = `CASE WHEN EXISTS (SELECT FROM wished) THEN pg_notify('${WISHES_CHANNEL}', '') END`;

/** For a row of `bot_queue`. */
export const REFUSED = `(SELECT coalesce(json_agg(refusal ORDER BY place), '[]') FROM bot_wishes w
  WHERE w.bot = bot_queue.bot AND w.subject_id = bot_queue.subject_id AND w.kind = bot_queue.kind AND refusal IS NOT NULL)`;

/** Names the pause of an installation's wishes, for its sweeps or for the rest. Each argument is SQL. */
export const pauseName = (installationId: string, isSweep: string) =>
  `concat(CASE WHEN ${isSweep} THEN 'sweeps' ELSE 'wishes' END, ' of ', ${installationId})`;

const pausedUntil = `(SELECT paused_until FROM github_rate_limits WHERE name = ${pauseName('w.installation_id', `w.priority = ${SWEEP}`)})`;
const IS_PATIENT = `(priority = ${SWEEP} AND attempts = 0)`;
const oldest = (
  isPatient: boolean,
) => `(SELECT * FROM bot_wishes WHERE bot = b.name AND due_at IS NOT NULL
  AND ${IS_PATIENT} = ${String(isPatient)} ORDER BY waiting_since LIMIT 1)`;

/** For the bot `b`: its wish that has waited longest. A sweep is meant to take as long as the limits say. */
export const OLDEST_WISH = `(SELECT json_build_object('error', w.last_error, 'isLimited', ${pausedUntil} > now(), 'sinceMs', 1000 * date_part('epoch', since))
  FROM (${oldest(false)} UNION ALL ${oldest(true)}) w,
    LATERAL (SELECT greatest(waiting_since, CASE WHEN ${IS_PATIENT} THEN ${pausedUntil} END) AS since) waited
  ORDER BY since LIMIT 1)`;

/** For the bot `b`: a refusal on one of its open subjects. */
export const A_REFUSAL = `(SELECT concat('want.', refusal ->> 'field', ' on ', ${SUBJECT_NAME}, ': ', refusal ->> 'message')
  FROM bot_wishes w JOIN bot_queue USING (bot, subject_id, kind) WHERE bot = b.name AND refusal IS NOT NULL AND ${IS_OPEN} LIMIT 1)`;

export interface OpenWish {
  bot: string;
  name: string;
  dueAt: Date | null;
  lastError: string | null;
  refusal: Refusal | null;
}

/** A subject's wishes that are unsent or refused. */
export function readOpenWishes(sql: Sql, kind: string, id: string): Promise<OpenWish[]> {
  return sql.query(
    `SELECT bot, concat(coalesce(value, refusal) ->> 'field', ' ' || nullif(key, '')) AS name, last_error AS "lastError", refusal,
       CASE WHEN due_at IS NOT NULL THEN greatest(due_at, ${pausedUntil}) END AS "dueAt"
     FROM bot_wishes w WHERE subject_id = $1 AND kind = $2 AND (due_at IS NOT NULL OR refusal IS NOT NULL) ORDER BY bot, place`,
    [id, kind],
  );
}
