import type { SubjectKindName } from '../../../contracts/subjects.js';
import { unlockedRows } from '../../../platform/postgres/claim.js';
import type { Sql } from '../../../platform/postgres/database.js';
import { fromNow } from '../../../platform/postgres/time.js';
import type { Wake } from '../queue/rules/wake.js';
import { isActive } from '../registry/store/scope.js';
import { IS_OPEN } from '../subjects/kinds.js';
import type { SubjectKey } from '../subjects/subject.js';
import type { Repository } from './read.js';

// The tables `bot_reads` and `bot_readers`.

export interface Entry {
  repositoryId: string;
  key: string;
  version: string | null;
}

export type Reader = SubjectKey & { bot: string };

const PREPARE = { prepare: true };
const ENTRY = 'repository_id = $1 AND key = $2';
const valuesOf = ({ repositoryId, key, version }: Entry) => [repositoryId, key, version];

/** The value, while it holds. The lock keeps a new value from being stored before the reader is seen. */
export async function findEntry(
  sql: Sql,
  entry: Entry,
  reader: Reader | undefined,
): Promise<string | undefined> {
  const [row] = await sql.query<{ value: string }>(
    `WITH noted AS (INSERT INTO bot_readers SELECT $4, $5, $6, $1, $2 WHERE $4::text IS NOT NULL ON CONFLICT DO NOTHING)
     SELECT value FROM bot_reads WHERE ${ENTRY} AND version IS NOT DISTINCT FROM $3 AND expires_at > now()
     ${reader ? 'FOR SHARE' : ''}`,
    [...valuesOf(entry), reader?.bot, reader?.id, reader?.kind],
    PREPARE,
  );
  return row?.value;
}

/** Undefined if another process is asking, or the value holds and nobody insists. */
export async function beginAsking(sql: Sql, entry: Entry, askingMs: number, isForced: boolean) {
  const [row] = await sql.query<{
    value: string | null;
    answers: string | null;
    askedAt: Date;
    unchangedMs: number;
  }>(
    `INSERT INTO bot_reads AS e (repository_id, key, version, asking_until) VALUES ($1, $2, $3, ${fromNow('$4::float8')})
     ON CONFLICT (repository_id, key) DO UPDATE SET asking_until = excluded.asking_until
     WHERE coalesce(e.asking_until <= now(), true) AND ($5 OR e.expires_at <= now() OR e.version IS DISTINCT FROM $3)
     RETURNING CASE WHEN version IS NOT DISTINCT FROM $3 THEN value END AS value, answers, now() AS "askedAt",
       CASE WHEN version IS NOT DISTINCT FROM $3 THEN 1000 * date_part('epoch', now() - changed_at) ELSE 0 END AS "unchangedMs"`,
    [...valuesOf(entry), askingMs, isForced],
    PREPARE,
  );
  return row;
}

export async function endAsking(sql: Sql, { repositoryId, key }: Entry): Promise<void> {
  await sql.query(`UPDATE bot_reads SET asking_until = NULL WHERE ${ENTRY}`, [repositoryId, key]);
}

/** An event that came while GitHub was being asked leaves the value expired. */
export async function storeEntry(
  sql: Sql,
  entry: Entry,
  {
    value,
    answers,
    askedAt,
    keptMs,
    rechecks = false,
  }: { value: string; answers: string; askedAt: Date; keptMs: number; rechecks?: boolean },
): Promise<void> {
  const until = `CASE WHEN invalidated_at >= $6 THEN now() ELSE ${fromNow('$7::float8')} END`;
  await sql.query(
    `UPDATE bot_reads SET version = $3, value = $4, answers = $5, asking_until = NULL, updated_at = now(),
       changed_at = CASE WHEN (version, value) IS DISTINCT FROM ($3, $4) THEN now() ELSE changed_at END,
       expires_at = ${until}, recheck_at = CASE WHEN $8 THEN ${until} END
     WHERE ${ENTRY}`,
    [...valuesOf(entry), value, answers, askedAt, keptMs, rechecks],
    PREPARE,
  );
}

const OPEN_READERS = `bot_readers JOIN bot_queue USING (bot, subject_id, kind) WHERE ${IS_OPEN}`;

export async function wakesOfReaders(
  sql: Sql,
  { repositoryId, key }: Entry,
  except?: Reader,
): Promise<Wake[]> {
  const rows = await sql.query<{ kind: SubjectKindName; only: string; ids: string[] }>(
    `SELECT kind, bot AS only, array_agg(subject_id) AS ids FROM ${OPEN_READERS}
       AND bot_readers.repository_id = $1 AND key = $2 AND (bot, subject_id, kind) IS DISTINCT FROM ($3::text, $4::bigint, $5::text)
     GROUP BY kind, bot`,
    [repositoryId, key, except?.bot, except?.id, except?.kind],
  );
  return rows.map((row) => ({ ...row, isSweep: row.ids.length > 1 }));
}

/** The entries whose values an event may have changed. */
export interface Invalidation {
  /** How their keys start. */
  key: unknown[];
  /** With neither, in every repository. */
  repositoryId?: string | null;
  ownerId?: string | null;
  /** Whether bot-sync asks at once, for the readers' sake. */
  rechecks?: boolean;
}

/** Needs `lockForWaking`. */
export async function invalidate(sql: Sql, invalidations: Invalidation[]): Promise<void> {
  const distinct = new Map(invalidations.map((it) => [JSON.stringify(it), it]));
  for (const { key, repositoryId, ownerId, rechecks = false } of distinct.values()) {
    const where = repositoryId
      ? 'repository_id = $3'
      : ownerId
        ? 'repository_id IN (SELECT id FROM github_repositories WHERE owner_id = $3)'
        : '$3::bigint IS NULL';
    await sql.query(
      `UPDATE bot_reads SET invalidated_at = clock_timestamp(), expires_at = '-infinity',
         recheck_at = CASE WHEN $2 THEN now() ELSE recheck_at END
       WHERE ${where} AND starts_with(key, $1) AND (expires_at > now() OR asking_until IS NOT NULL OR $2)`,
      [JSON.stringify(key).slice(0, -1), rechecks, repositoryId ?? ownerId],
    );
  }
}

/** Takes the entries that are due, for `retryMs`. One that no open subject has read is left to expire. */
export async function takeRechecks(
  sql: Sql,
  limit: number,
  retryMs: number,
): Promise<(Entry & Repository)[]> {
  const rows = await sql.query<Entry & Repository & { isRead: boolean }>(
    `UPDATE bot_reads e SET recheck_at = CASE WHEN EXISTS (SELECT FROM ${OPEN_READERS}
         AND bot_readers.repository_id = e.repository_id AND key = e.key) AND ${isActive('e.repository_id')} THEN ${fromNow('$1::float8')} END
     WHERE ${unlockedRows('bot_reads', 'ctid', 'recheck_at <= now() ORDER BY recheck_at', String(limit))}
     RETURNING repository_id AS "repositoryId", key, version, recheck_at IS NOT NULL AS "isRead",
       (SELECT full_name FROM github_repositories r WHERE r.id = repository_id) AS repository,
       (SELECT installation_id FROM github_repositories r WHERE r.id = repository_id) AS "installationId"`,
    [retryMs],
    PREPARE,
  );
  return rows.filter(({ isRead }) => isRead);
}
