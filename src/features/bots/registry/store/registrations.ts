import { hash } from 'node:crypto';
import { covers, declareNames } from '../../../../core/scopes/store.js';
import { Problem } from '../../../../platform/http/problem.js';
import type { Sql } from '../../../../platform/postgres/database.js';
import { ago } from '../../../../platform/postgres/time.js';
import type { Bot, Schedule } from '../rules/bot.js';
import { HOLDER, holderOf } from './scope.js';

// Each process of a bot has options of its own. The bot's queue gets what any of them asks for, so
// that one which is started with fewer costs the others nothing.

export type RunOptions = Pick<
  Bot,
  'repositories' | 'wakeOn' | 'onePerRepository' | 'commands' | 'on'
> &
  Partial<Schedule>;

export const DEFAULT_OPTIONS: RunOptions = {
  repositories: null,
  wakeOn: ['pull_request', 'checks', 'reviews', 'comments'],
  onePerRepository: false,
  commands: {},
  on: ['pull_request'],
};
const MAX_REGISTRATIONS = 100;

const digestOf = ({
  repositories,
  wakeOn,
  onePerRepository,
  commands,
  on,
  cron,
  timezone,
}: RunOptions) =>
  hash(
    'sha1',
    JSON.stringify([
      repositories?.toSorted(),
      wakeOn.toSorted(),
      onePerRepository,
      Object.entries(commands).sort(),
      on.toSorted(),
      cron,
      timezone,
    ]),
  );

/**
 * Notes that a process with these options runs. One that does not say which it has may have any.
 * False if they must be registered, or others have lapsed.
 */
export async function keepRegistered(
  sql: Sql,
  name: string,
  options: RunOptions | undefined,
  keptMs: number,
): Promise<boolean> {
  const [row] = await sql.query<{ isSettled: boolean }>(
    `WITH kept AS (UPDATE bot_registrations SET last_contact_at = now() WHERE bot = $1 AND digest = coalesce($2, digest) RETURNING 1)
     SELECT EXISTS (SELECT FROM kept) AND NOT EXISTS (
       SELECT FROM bot_registrations WHERE bot = $1 AND digest <> $2 AND last_contact_at < ${ago('$3::float8')}) AS "isSettled"`,
    [name, options && digestOf(options), keptMs],
  );
  return row?.isSettled ?? false;
}

/** Needs `changeBots`. It adds a bot that does not exist. */
export async function register(sql: Sql, name: string, options: RunOptions): Promise<void> {
  const { repositories, onePerRepository, commands, on, cron, timezone = 'UTC' } = options;
  const takesCommands = Object.keys(commands).length > 0;
  const wakeOn = [...new Set([...options.wakeOn, ...(takesCommands ? ['comments'] : [])])];
  await sql.query('INSERT INTO bots (name) VALUES ($1) ON CONFLICT DO NOTHING', [name]);
  if (repositories) await declareNames(sql, holderOf(name), repositories);
  // The row with no digest is from before each process had its own, and may be this one's.
  await sql.query(
    `DELETE FROM bot_registrations WHERE bot = $1 AND digest = ''
       AND (repositories, wake_on, one_per_repository) IS NOT DISTINCT FROM ($2::text[], $3::text[], $4::boolean)`,
    [name, repositories, wakeOn, onePerRepository],
  );
  const [row] = await sql.query<{ others: number }>(
    `INSERT INTO bot_registrations (bot, digest, repositories, wake_on, one_per_repository, commands, kinds, schedule)
     VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT (bot, digest) DO UPDATE SET last_contact_at = now()
     RETURNING (SELECT count(*)::int FROM bot_registrations WHERE bot = $1 AND digest <> $2) AS others`,
    [
      name,
      digestOf(options),
      repositories,
      wakeOn,
      onePerRepository,
      JSON.stringify(commands),
      on,
      cron && JSON.stringify({ cron, timezone }),
    ],
  );
  // To a bot that has run before, the older commands of a name that it now asks for are not new.
  await sql.query(
    `UPDATE bots SET commands_since = (
       SELECT jsonb_object_agg(named, coalesce(last_success_at, created_at)) FROM unnest($2::text[]) AS named) || commands_since
     WHERE name = $1 AND NOT commands_since ?& $2`,
    [name, Object.keys(commands)],
  );
  if (row && row.others >= MAX_REGISTRATIONS)
    throw new Problem(
      422,
      `A bot may run with ${MAX_REGISTRATIONS} different sets of options. Run \`hookwarden bots update ${name}\` to forget those of processes that have stopped.`,
    );
}

/** Those of `names` that are outside the bot's scope. They must have been registered. */
export async function findForbidden(sql: Sql, name: string, names: string[]): Promise<string[]> {
  const rows = await sql.query<{ asked: string }>(
    `SELECT asked FROM bots b, unnest($2::text[]) AS asked
     WHERE b.name = $1 AND NOT b.allowed_repositories && ARRAY[asked, split_part(asked, '/', 1) || '/*']
       AND NOT EXISTS (SELECT FROM scope_members own WHERE own.holder = ${HOLDER} AND own.name = asked
         AND ${covers(HOLDER, 'b.allowed_repositories', 'own.repository_id')})`,
    [name, names],
  );
  return rows.map(({ asked }) => asked);
}

/** Needs `changeBots`. Forgets the processes that have been silent for that long, and gives the bot the union of the rest. */
export async function uniteOptions(sql: Sql, name: string, silentMs: number): Promise<void> {
  await sql.query(
    `DELETE FROM bot_registrations WHERE bot = $1 AND last_contact_at < ${ago('$2::float8')}`,
    [name, silentMs],
  );
  const union = (column: string) =>
    `ARRAY(SELECT item FROM bot_registrations, unnest(${column}) WITH ORDINALITY AS listed (item, place)
       WHERE bot = $1 GROUP BY item ORDER BY min(place), item)`;
  // With no process left, the options stay as they are, so that a bot which is down loses no event.
  await sql.query(
    `UPDATE bots SET wake_on = ${union('wake_on')}, one_per_repository = any_one_per_repository, kinds = ${union('kinds')},
       schedules = all_schedules, cron_after = CASE WHEN schedules = all_schedules THEN cron_after ELSE now() END,
       commands = (SELECT coalesce(jsonb_object_agg(key, value ORDER BY g.last_contact_at), '{}')
         FROM bot_registrations g, jsonb_each(g.commands) WHERE bot = $1),
       repositories = CASE WHEN all_are_narrowed THEN ${union('repositories')} END
     FROM (SELECT bool_and(repositories IS NOT NULL) AS all_are_narrowed, bool_or(one_per_repository) AS any_one_per_repository,
         coalesce(jsonb_agg(DISTINCT schedule) FILTER (WHERE schedule IS NOT NULL), '[]') AS all_schedules
       FROM bot_registrations WHERE bot = $1 HAVING count(*) > 0) AS united
     WHERE name = $1`,
    [name],
  );
}
