import { hash } from 'node:crypto';
import type { BotItem } from '../../../../contracts/bots.js';
import {
  covers,
  declareNames,
  forgetNames,
  lockScopes,
  presentNames,
  rebindNames,
} from '../../../../core/scopes/store.js';
import type { Database, Sql } from '../../../../platform/postgres/database.js';
import { ago, fromNow } from '../../../../platform/postgres/time.js';
import { deleteCalls } from '../../calls/store/calls.js';
import { BOTS_CHANNEL } from '../../queue/store/enqueue.js';
import type { BotSettings } from '../../settings.js';
import { SUBJECT_NAME } from '../../subjects/kinds.js';
import { A_REFUSAL, OLDEST_WISH } from '../../writes/store/wishes.js';
import type { Bot, StoredBot } from '../rules/bot.js';
import { HOLDER, holderOf } from './scope.js';

// The table `bots`: who they are, what they may do, and how they are doing.

const OPTIONS =
  'name, paused, dry_run AS "dryRun", permissions, commands, kinds AS "on", wake_on AS "wakeOn", one_per_repository AS "onePerRepository"';
export const BOT = `${OPTIONS}, allowed_repositories AS "allowedRepositories", repositories`;
/** A token is 256 random bits, so a fast hash is enough. */
const hashOf = (token: string) => hash('sha256', token, 'buffer');

export async function findBot(sql: Sql, name: string): Promise<Bot | undefined> {
  return (
    await sql.query<Bot>(`SELECT ${BOT} FROM bots WHERE name = $1`, [name], { prepare: true })
  )[0];
}

export async function findBotByToken(sql: Sql, token: string): Promise<Bot | undefined> {
  const which = 'token_hash = $1 OR (previous_token_hash = $1 AND previous_token_until > now())';
  return (
    await sql.query<Bot>(`SELECT ${BOT} FROM bots WHERE ${which}`, [hashOf(token)], {
      prepare: true,
    })
  )[0];
}

/** It reads one row of each queue, however long that is. Repositories have their present names. */
export function readBots(
  sql: Sql,
  { maxSelfWakes, stalledAfter }: BotSettings,
  name?: string,
): Promise<StoredBot[]> {
  return sql.query(
    `SELECT ${OPTIONS}, ${presentNames(HOLDER, 'b.allowed_repositories')} AS "allowedRepositories",
       ${presentNames(HOLDER, 'coalesce(b.repositories, b.allowed_repositories)')} AS repositories,
       greatest(created_at, resumed_at) AS "activeSince", (SELECT last_error FROM bot_queue WHERE bot = b.name AND failures > 0 AND given_up_at IS NULL ORDER BY handled_at DESC LIMIT 1) AS "lastError",
       last_contact_at AS "lastContactAt", last_success_at AS "lastSuccessAt",
       cardinality(failed_ids) AS "failedInARow", failing_since AS "failingSince", oldest.due_at AS "waitingSince",
       (SELECT ${SUBJECT_NAME} FROM bot_queue
         WHERE bot = b.name AND self_wakes > 0 AND self_wakes >= $2 AND backoff_until > now() - interval '1 min' LIMIT 1) AS looping,
       (SELECT r.full_name FROM github_repositories r WHERE r.id = oldest.repository_id AND (
         SELECT NOT bool_or(oldest.kind = ANY(g.kinds) AND ${covers(HOLDER, 'g.repositories', 'r.id')}) FROM bot_registrations g
         WHERE g.bot = b.name AND g.last_contact_at > ${ago('$3::float8')})) AS unserved,
       (SELECT json_build_object('text', concat(${SUBJECT_NAME}, ' waits. ', problem), 'delayedSinceMs', 1000 * date_part('epoch', delayed_since))
         FROM bot_queue WHERE bot = b.name AND problem IS NOT NULL AND due_at < 'infinity' ORDER BY delayed_since LIMIT 1) AS problem,
       ${OLDEST_WISH} AS "oldestWish", ${A_REFUSAL} AS refusal
     FROM bots b LEFT JOIN LATERAL (
       SELECT due_at, repository_id, kind FROM bot_queue WHERE bot = b.name AND due_at <= now() ORDER BY due_at LIMIT 1) AS oldest ON true
     WHERE name = coalesce($1, name) ORDER BY name`,
    [name, maxSelfWakes, stalledAfter],
    { prepare: true },
  );
}

export async function countWork(sql: Sql, name: string) {
  const count = (where: string) =>
    `(SELECT count(*)::int FROM bot_queue WHERE bot = $1 AND ${where})`;
  const [row] = await sql.query<Pick<BotItem, 'backlog' | 'running' | 'failures' | 'unsent'>>(
    `SELECT ${count('due_at <= now()')} AS backlog, ${count('failures > 0 AND given_up_at IS NULL')} AS failures,
       ${count('claim_token IS NOT NULL AND due_at > now()')} AS running,
       (SELECT count(*)::int FROM bot_wishes WHERE bot = $1 AND due_at IS NOT NULL) AS unsent`,
    [name],
  );
  return row as NonNullable<typeof row>;
}

/** Waits for the transactions that go by the bots and their scopes as they are. */
export function changeBots<Result>(
  db: Database,
  work: (sql: Sql) => Promise<Result>,
): Promise<Result> {
  return db.transaction(async (sql) => {
    await lockScopes(sql);
    return work(sql);
  });
}

type Access = Pick<Bot, 'permissions' | 'allowedRepositories'>;

/** False if it has a token already. One that registered itself is given one, and keeps its queue, but becomes no dry run. */
export function addBot(
  db: Database,
  name: string,
  { permissions, allowedRepositories, dryRun }: Access & Pick<Bot, 'dryRun'>,
  token: string,
): Promise<boolean> {
  return changeBots(db, async (sql) => {
    const rows = await sql.query(
      `INSERT INTO bots AS b (name, permissions, allowed_repositories, token_hash, dry_run) VALUES ($1, $2, $3, $4, $5)
       ON CONFLICT (name) DO UPDATE SET permissions = $2, allowed_repositories = $3, token_hash = $4
       WHERE b.token_hash IS NULL AND b.dry_run = $5 RETURNING 1`,
      [name, JSON.stringify(permissions), allowedRepositories, hashOf(token), dryRun],
    );
    if (rows.length > 0) await declareNames(sql, holderOf(name), allowedRepositories ?? []);
    return rows.length > 0;
  });
}

/** Needs `changeBots`. What is left out stays. A name that is given means whatever has it now. */
export async function changeAccess(
  sql: Sql,
  name: string,
  { permissions, allowedRepositories }: Partial<Access>,
): Promise<boolean> {
  const rows = await sql.query(
    `UPDATE bots SET permissions = coalesce($2, permissions),
       allowed_repositories = CASE WHEN $4 THEN $3 ELSE allowed_repositories END
     WHERE name = $1 RETURNING 1`,
    [
      name,
      permissions && JSON.stringify(permissions),
      allowedRepositories,
      allowedRepositories !== undefined,
    ],
  );
  if (rows.length > 0 && allowedRepositories !== undefined)
    await rebindNames(sql, holderOf(name), allowedRepositories);
  return rows.length > 0;
}

export async function removeBot(db: Database, name: string): Promise<boolean> {
  // First out of every scope, so that no delivery waits while a long queue is deleted.
  await changeBots(db, async (sql) => {
    await sql.query(
      `UPDATE bots SET allowed_repositories = '{}', token_hash = NULL, previous_token_hash = NULL WHERE name = $1`,
      [name],
    );
    await forgetNames(sql, holderOf(name));
  });
  const rows = await db.query('DELETE FROM bots WHERE name = $1 RETURNING 1', [name]);
  await deleteCalls(db, name);
  return rows.length > 0;
}

export async function mayRead(sql: Sql, name: string, repositoryId: string): Promise<boolean> {
  const rows = await sql.query(
    `SELECT FROM bots b WHERE name = $1 AND ${covers(HOLDER, 'b.allowed_repositories', '$2')}`,
    [name, repositoryId],
  );
  return rows.length > 0;
}

export async function rotateToken(sql: Sql, name: string, token: string, overlapMs: number) {
  const [row] = await sql.query<{ previousTokenUntil: Date | null }>(
    `UPDATE bots SET previous_token_hash = token_hash, token_hash = $2,
       previous_token_until = CASE WHEN token_hash IS NOT NULL THEN ${fromNow('$3')} END
     WHERE name = $1 RETURNING previous_token_until AS "previousTokenUntil"`,
    [name, hashOf(token), overlapMs],
  );
  return row;
}

export async function setPaused(sql: Sql, name: string, paused: boolean): Promise<void> {
  await sql.query(
    `UPDATE bots SET paused = $2, resumed_at = CASE WHEN paused AND NOT $2 THEN now() ELSE resumed_at END
     WHERE name = $1 RETURNING pg_notify('${BOTS_CHANNEL}', name)`,
    [name, paused],
  );
}

export async function setAppLogin(sql: Sql, login: string): Promise<void> {
  await sql.query('UPDATE bots SET app_login = $1 WHERE app_login IS DISTINCT FROM $1', [login]);
}
