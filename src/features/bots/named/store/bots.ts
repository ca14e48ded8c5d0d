import { hash } from 'node:crypto';
import { BOTS_CHANNEL } from '../../../../core/bot-queue/store.js';
import type { Database, Sql } from '../../../../platform/postgres/database.js';
import { fromNow } from '../../../../platform/postgres/time.js';
import type { BotItem } from '../rules/items.js';

// The table `bots`: who they are, what they may do, and how they are doing.

export type Bot = Pick<
  BotItem,
  | 'name'
  | 'paused'
  | 'permissions'
  | 'allowedRepositories'
  | 'repositories'
  | 'wakeOn'
  | 'onePerRepository'
>;
export type RunOptions = Pick<Bot, 'repositories' | 'wakeOn' | 'onePerRepository'>;

export interface StoredBot
  extends Bot, Pick<BotItem, 'waitingSince' | 'lastError' | 'lastContactAt' | 'lastSuccessAt'> {
  /** When it was added or last resumed. */
  activeSince: Date;
  failedInARow: number;
  failingSince: Date | null;
}

const BOT = `name, paused, permissions, allowed_repositories AS "allowedRepositories", repositories,
  wake_on AS "wakeOn", one_per_repository AS "onePerRepository"`;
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

/** It reads one row of each queue, however long that is. */
export function readBots(sql: Sql, name?: string): Promise<StoredBot[]> {
  return sql.query(
    `SELECT ${BOT}, greatest(created_at, resumed_at) AS "activeSince", last_error AS "lastError",
       last_contact_at AS "lastContactAt", last_success_at AS "lastSuccessAt",
       cardinality(failed_ids) AS "failedInARow", failing_since AS "failingSince",
       (SELECT min(due_at) FROM bot_queue WHERE bot = name AND due_at <= now()) AS "waitingSince"
     FROM bots WHERE name = coalesce($1, name) ORDER BY name`,
    [name],
  );
}

export async function countWork(sql: Sql, name: string) {
  const count = (where: string) =>
    `(SELECT count(*)::int FROM bot_queue WHERE bot = $1 AND ${where})`;
  const [row] = await sql.query<Pick<BotItem, 'backlog' | 'running' | 'failures'>>(
    `SELECT ${count('due_at <= now()')} AS backlog, ${count('failures > 0')} AS failures,
       ${count('claim_token IS NOT NULL AND due_at > now()')} AS running`,
    [name],
  );
  return row as NonNullable<typeof row>;
}

/** Waits for the transactions that go by the list of bots as it is. Returns whether a row changed. */
function changeList(db: Database, statement: string, values: unknown[]): Promise<boolean> {
  return db.transaction(async (sql) => {
    await sql.query(`SELECT pg_advisory_xact_lock(hashtext('hookwarden bots'))`);
    return (await sql.query(`${statement} RETURNING 1`, values)).length > 0;
  });
}

/** False if it has a token already. One that registered itself is given one, and keeps its queue. */
export function addBot(
  db: Database,
  {
    name,
    permissions,
    allowedRepositories,
  }: Pick<Bot, 'name' | 'permissions' | 'allowedRepositories'>,
  token: string,
): Promise<boolean> {
  return changeList(
    db,
    `INSERT INTO bots AS b (name, permissions, allowed_repositories, repositories, token_hash) VALUES ($1, $2, $3, $3, $4)
     ON CONFLICT (name) DO UPDATE SET permissions = $2, allowed_repositories = $3, token_hash = $4,
       repositories = coalesce($3, b.repositories)
     WHERE b.token_hash IS NULL`,
    [name, JSON.stringify(permissions), allowedRepositories, hashOf(token)],
  );
}

/** False if `bots add` has narrowed it meanwhile. */
export function setRunOptions(
  db: Database,
  name: string,
  { repositories, wakeOn, onePerRepository }: RunOptions,
): Promise<boolean> {
  return changeList(
    db,
    `INSERT INTO bots AS b (name, repositories, wake_on, one_per_repository) VALUES ($1, $2, $3, $4)
     ON CONFLICT (name) DO UPDATE SET repositories = $2, wake_on = $3, one_per_repository = $4
     WHERE b.allowed_repositories IS NULL OR $2 <@ b.allowed_repositories`,
    [name, repositories, wakeOn, onePerRepository],
  );
}

export async function removeBot(db: Database, name: string): Promise<boolean> {
  // First out of every scope, so that no delivery waits while a long queue is deleted.
  await changeList(
    db,
    `UPDATE bots SET repositories = '{}', token_hash = NULL, previous_token_hash = NULL WHERE name = $1`,
    [name],
  );
  return (await db.query('DELETE FROM bots WHERE name = $1 RETURNING 1', [name])).length > 0;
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
