import { pause } from '../../../platform/deadline.js';
import { SECOND } from '../../../platform/duration.js';
import { Problem } from '../../../platform/http/problem.js';
import type { Database, Sql } from '../../../platform/postgres/database.js';
import { followScope, wakeAll } from '../queue/store/queue.js';
import { noSuchBot } from './bots.js';
import { changeBots, countWork, findBot, setPaused } from './store/bots.js';

// Ending a dry run, and taking over from the bot that it replaces.

/** How long the calls of the bot that is replaced may take to end. */
const DRAIN_MS = 30 * SECOND;

/** Or a step that is running would run again. */
async function pauseAndDrain(db: Database, name: string): Promise<void> {
  await setPaused(db, name, true);
  const untilMs = Date.now() + DRAIN_MS;
  while ((await countWork(db, name)).running > 0) {
    if (Date.now() > untilMs)
      throw new Problem(
        409,
        `${name} is paused, but a call of it is still running. Try again once that has ended, or run \`hookwarden bots resume ${name}\`.`,
      );
    await pause(100);
  }
}

const OWN = 'subject_id, kind';
const WISH = `${OWN}, field, key, repository_id, installation_id, value, claim_token, head_sha, priority, place, due_at, waiting_since, sent, call_id`;

/** `$1` inherits from `$2`. */
const INHERITING = [
  // `followScope` makes those due that are in its scope.
  `INSERT INTO bot_queue (bot, ${OWN}, repository_id, due_at, is_parked, handled_at)
   SELECT $1, ${OWN}, repository_id, 'infinity', true, handled_at FROM bot_queue WHERE bot = $2 ON CONFLICT DO NOTHING`,
  // It owes what the other still owed, also on a subject that has closed, and no event that the other has handled.
  `UPDATE bot_queue q SET events = theirs.events, event_count = theirs.event_count,
     is_fresh = theirs.is_fresh, due_at = least(q.due_at, now()), is_parked = false, given_up_at = NULL
   FROM bot_queue theirs WHERE q.bot = $1 AND (theirs.bot, theirs.subject_id, theirs.kind) = ($2, q.subject_id, q.kind)
     AND (theirs.due_at < 'infinity' OR (q.event_count > 0 AND NOT theirs.is_parked))`,
  // What it saw in the dry run counts only for the commands that the other does not take.
  `UPDATE bot_queue q SET created_at = least(q.created_at, theirs.created_at), seen_commands = theirs.seen_commands || ARRAY(
     SELECT seen FROM unnest(q.seen_commands) seen, bots b WHERE b.name = $2 AND NOT b.commands_since ? split_part(seen, ' ', 2))
   FROM bot_queue theirs WHERE q.bot = $1 AND (theirs.bot, theirs.subject_id, theirs.kind) = ($2, q.subject_id, q.kind)
     AND q.seen_commands || theirs.seen_commands <> '{}'`,
  `UPDATE bots b SET commands_since = b.commands_since || theirs.commands_since, writes_as = coalesce(theirs.writes_as, theirs.name)
   FROM bots theirs WHERE b.name = $1 AND theirs.name = $2`,
  // Their number puts them after the calls of the dry run.
  `INSERT INTO bot_steps (bot, ${OWN}, key, result, error, created_at, call_id)
   SELECT $1, ${OWN}, key, result, error, created_at, (SELECT nextval('bot_call_ids')) FROM bot_steps WHERE bot = $2`,
  `INSERT INTO bot_wishes (bot, ${WISH}) SELECT $1, ${WISH} FROM bot_wishes WHERE bot = $2`,
  `UPDATE bot_wishes SET value = NULL, due_at = NULL, waiting_since = NULL, refusal = NULL
   WHERE bot = $2 AND bot <> $1 AND (due_at IS NOT NULL OR refusal IS NOT NULL)`,
  'UPDATE bot_labels SET bot = $1 WHERE bot = $2',
  'UPDATE bot_expected_events SET bot = $1 WHERE bot = $2',
];

/** Needs `changeBots`. False if it is no dry run. */
async function endDryRun(sql: Sql, name: string): Promise<boolean> {
  if (
    (
      await sql.query('UPDATE bots SET dry_run = false WHERE name = $1 AND dry_run RETURNING 1', [
        name,
      ])
    ).length === 0
  )
    return false;
  // A call that began as a dry run must store nothing from now on.
  await sql.query(
    'UPDATE bot_queue SET claim_token = NULL, due_at = now() WHERE bot = $1 AND claim_token IS NOT NULL',
    [name],
  );
  await sql.query(
    'WITH gone AS (DELETE FROM bot_steps WHERE bot = $1 RETURNING *) INSERT INTO bot_forgotten_steps SELECT * FROM gone',
    [name],
  );
  return true;
}

/** It is safe to repeat. */
export async function goLive(
  db: Database,
  name: string,
  replaces: string | undefined,
): Promise<void> {
  const bot = (await findBot(db, name)) ?? noSuchBot(name);
  if (replaces !== undefined) {
    const other = (await findBot(db, replaces)) ?? noSuchBot(replaces);
    if (other.dryRun)
      throw new Problem(
        422,
        `${replaces} is a dry run, so there is nothing to inherit. Name the bot that is live.`,
      );
    if (!bot.dryRun)
      throw new Problem(
        409,
        `${name} is live already. Only a dry run can replace a bot: add one with \`hookwarden bots add --dry-run\`.`,
      );
    await pauseAndDrain(db, replaces);
  }
  await changeBots(db, async (sql) => {
    if (!(await endDryRun(sql, name)) || replaces === undefined) return;
    for (const statement of INHERITING) await sql.query(statement, [name, replaces]);
  });
  await followScope(db, name);
  await wakeAll(db, name);
}
