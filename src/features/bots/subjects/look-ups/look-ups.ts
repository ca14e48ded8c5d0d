import pMap from 'p-map';
import { exponentialBackoffMs } from '../../../../platform/backoff.js';
import { MINUTE, SECOND } from '../../../../platform/duration.js';
import { describeError } from '../../../../platform/errors.js';
import { isRefusal, RateLimitedError } from '../../../../platform/github/errors.js';
import type { Sql } from '../../../../platform/postgres/database.js';
import type { Services } from '../../../../runtime/services.js';
import { wakeBots } from '../../queue/wake.js';
import { isActive, takes } from '../../registry/store/scope.js';
import type { BotSyncSettings } from '../../settings.js';
import { IS_OPEN, KINDS, SUBJECT_NAME, subjectOf } from '../kinds.js';
import { refreshSubject } from '../refresh.js';
import { findSubject, type SubjectKey } from '../subject.js';
import { noteAsked, retryLookUp, takeLookUps } from './store.js';

// bot-sync's work for the kinds that `defineKind` makes.

const AT_ONCE = 8;
const FIRST_RETRY_MS = 2 * SECOND;
/** After that, the gap of one that has retired is left to its bot's own `refresh()`. */
const MAX_ATTEMPTS_WHEN_CLOSED = 3;

/** Finds the open subjects of the bots whose repositories have lost events since they were last known. */
export async function requestLookUpsForLostEvents(sql: Sql): Promise<void> {
  for (const { name, table, isOpen, hasGap } of Object.values(KINDS))
    if (hasGap !== undefined)
      await sql.query(
        `INSERT INTO bot_look_ups AS l (subject_id, kind, due_at, is_sweep)
         SELECT s.id, $1, now(), true FROM ${table} s
         WHERE EXISTS (SELECT FROM bots WHERE $1 = ANY(kinds)) AND ${isOpen} AND s.repository_id = ANY(ARRAY(
             SELECT repository_id FROM github_missed_deliveries WHERE state = 'lost'
             UNION SELECT id FROM github_repositories WHERE unwatched_until IS NOT NULL))
           AND ${hasGap} AND ${isActive('s.repository_id')} AND EXISTS (SELECT FROM bots b WHERE $1 = ANY(kinds) AND ${takes('s.repository_id')})
         ON CONFLICT (subject_id, kind) DO UPDATE SET due_at = now(), is_sweep = true WHERE l.due_at IS NULL`,
        [name],
      );
}

/** Asks GitHub about the gaps that are due. False if there was none. */
export async function makeLookUps(
  { db, config, github }: Services,
  { lookUpBackoff }: BotSyncSettings,
): Promise<boolean> {
  const parts = { db, config, github: () => Promise.resolve(github) };
  const due = await takeLookUps(db, AT_ONCE, MINUTE);
  await pMap(due, async ({ isSweep, attempts, ...key }) => {
    const kind = KINDS[key.kind];
    const [subject, states] = await Promise.all([
      findSubject(db, kind, key),
      kind.createReader(parts)([key.id]),
    ]);
    if (!subject || !states.get(key.id)?.needsLookUp)
      return db.transaction(async (sql) => {
        await noteAsked(sql, key, null);
        await wakeBots(sql, [{ kind: key.kind, ids: [key.id], ifSawGap: true }]);
      });
    try {
      await refreshSubject({ ...parts, repository: subject, isSweep }, key);
    } catch (error) {
      if (error instanceof RateLimitedError) return retryLookUp(db, key, error.retryAfterMs);
      const isOpen = await db.query(`SELECT FROM (${subjectOf('$1', '$2')}) s WHERE is_open`, [
        key.kind,
        key.id,
      ]);
      if (isOpen.length === 0 && attempts >= MAX_ATTEMPTS_WHEN_CLOSED)
        return noteAsked(db, key, null);
      const initial = isRefusal(error)
        ? lookUpBackoff.initial
        : Math.min(FIRST_RETRY_MS, lookUpBackoff.initial);
      const waitMs = exponentialBackoffMs({ ...lookUpBackoff, initial }, attempts);
      await retryLookUp(db, key, waitMs, isRefusal(error) ? describeError(error) : undefined);
    }
  });
  return due.length > 0;
}

/** A subject of a bot's that GitHub refuses to tell us about: this one, or else any open one. */
export async function findRefusedLookUp(sql: Sql, of?: SubjectKey) {
  const [row] = await sql.query<{ subject: string; reason: string; bot: string }>(
    `SELECT ${SUBJECT_NAME} AS subject, l.refusal AS reason, bot FROM bot_look_ups l, bots b, bot_queue
     WHERE l.refusal IS NOT NULL AND (bot, bot_queue.subject_id, bot_queue.kind) = (b.name, l.subject_id, l.kind)
       AND coalesce((l.subject_id = $1) AND (l.kind = $2), NOT is_parked AND ${IS_OPEN}) LIMIT 1`,
    [of?.id, of?.kind],
    { prepare: true },
  );
  return row;
}
