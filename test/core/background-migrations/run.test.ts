import { expect, test, vi } from 'vitest';
import { migrateBatch } from '../../../src/core/background-migrations/batch.js';
import { rereadDeliveries } from '../../../src/core/background-migrations/reread-deliveries.js';
import { runBackgroundMigrations } from '../../../src/core/background-migrations/run.js';
import { sortForwards } from '../../../src/core/background-migrations/sort-forwards.js';
import { oweMigration, recordOf } from '../../support/background-migrations.js';
import { startEndpoint } from '../../support/endpoint.js';
import { edit, openForwarder, titlesAt } from '../../support/forwarder.js';
import { openBots, verdictsOf } from '../../support/named-bots.js';
import { onFinished } from '../../support/services.js';
import { waitFor } from '../../support/wait.js';

const refuse = (db, table, when) =>
  db.query(`
    CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE EXCEPTION ''no''; END';
    CREATE TRIGGER refuse BEFORE INSERT OR UPDATE ON ${table} FOR EACH ROW WHEN (${when}) EXECUTE FUNCTION refuse()`);

/** A destination that is owed these edits of one pull request, last first, as 0.1.0 stored them. */
async function withOldForwards(titles) {
  const bot = await startEndpoint();
  const forwarder = await openForwarder({ bot: { url: bot.url } }, {}, { broker: true });
  const edits = titles.map((title) => edit(1, title));
  await forwarder.apply(...edits.toReversed());
  await forwarder.db.query(
    'UPDATE forwards SET subject = NULL, received_at = NULL, received_sequence = NULL',
  );
  await oweMigration(forwarder.db, 'sort-forwards');
  const stop = new AbortController();
  onFinished(() => stop.abort());
  const migrate = (services = forwarder.steps) => runBackgroundMigrations(services, stop.signal);
  return { ...forwarder, bot, edits, migrate };
}

test('no forward is posted until the old ones are sorted, by any number of processes', async () => {
  const titles = Array.from({ length: 230 }, (_, n) => `old ${n}`);
  const { db, bot, apply, forward, until, migrate } = await withOldForwards(titles);
  await apply(edit(1, 'new'));
  forward();
  await waitFor(
    async () => (await db.query('SELECT FROM destinations WHERE lease_until > now()'))[0],
  );

  await Promise.all([migrate(), migrate()]);
  await until('delivered', 231);
  expect(titlesAt(bot)).toEqual([...titles, 'new']);
});

test('what is done is recorded, and then costs one query and no connection to the broker', async () => {
  const { db, steps, migrate } = await withOldForwards(['a']);
  await migrate();
  expect(await db.query('SELECT FROM background_migrations WHERE done_at IS NULL')).toEqual([]);

  const query = vi.fn(db.query);
  await migrate({ failures: steps.failures, db: { query } });
  expect(query).toHaveBeenCalledTimes(1);
});

test('a forward that cannot be sorted stops no other, and is still posted', async () => {
  const { db, bot, edits, forward, until, migrate } = await withOldForwards([...'abcde']);
  await refuse(db, 'forwards', `NEW.delivery_id = '${edits[2].id}' AND NEW.subject IS NOT NULL`);
  await migrate();
  expect(await recordOf(db, 'sort-forwards')).toEqual({ done: true, skipped: 1 });

  forward();
  await until('delivered', 5);
  expect(titlesAt(bot).filter((title) => title !== 'c')).toEqual([...'abde']);
});

test("a failure that is no row's doing skips nothing", async () => {
  const { db, steps } = await withOldForwards(['a', 'b']);
  await db.query('ALTER TABLE forwards RENAME TO away');
  await expect(migrateBatch(steps, sortForwards)).rejects.toThrow('does not exist');
  await db.query('ALTER TABLE away RENAME TO forwards');
  await db.transaction(async (sql) => {
    await sql.query('SELECT FROM forwards FOR UPDATE');
    await expect(migrateBatch(steps, sortForwards)).rejects.toThrow('lock timeout');
  });

  expect(await migrateBatch(steps, sortForwards)).toBe('more');
  expect(await db.query('SELECT FROM forwards WHERE subject IS NULL')).toEqual([]);
  expect(await recordOf(db, 'sort-forwards')).toMatchObject({ skipped: 0 });
});

test('a delivery that cannot be reread leaves a gap in its repository, and the rest are read', async () => {
  const { db, config, open, review, register, drain } = await openBots({ credentials: 'none' });
  for (const name of ['acme/refused', 'acme/damaged', 'acme/deleted', 'acme/good'])
    await review(await open(name));
  const reviewIn = (name) => `event = 'pull_request_review' AND repository = 'acme/${name}'`;
  const [{ id }] = await db.query(`SELECT id FROM github_repositories WHERE name = 'refused'`);
  await oweMigration(db, 'reread-deliveries');
  await db.query(`
    DELETE FROM github_reviews;
    UPDATE github_deliveries SET body = '{' WHERE ${reviewIn('damaged')};
    DELETE FROM github_deliveries WHERE ${reviewIn('deleted')}`);
  await refuse(db, 'github_reviews', `NEW.repository_id = ${id}`);

  const services = { db, config, log: { warn: vi.fn() } };
  while ((await migrateBatch(services, rereadDeliveries)) !== 'done');
  expect(await recordOf(db, 'reread-deliveries')).toEqual({ done: true, skipped: 2 });
  expect(services.log.warn.mock.calls.map(([{ reason }]) => reason)).toEqual([
    'PostgreSQL refused it with SQLSTATE P0001',
    expect.stringContaining('not valid JSON'),
  ]);

  await register();
  const claims = Object.fromEntries(
    (await drain()).map((claim) => [claim.pullRequest.repo, claim]),
  );
  expect(claims).toMatchObject({
    refused: { complete: false },
    damaged: { complete: false },
    good: { complete: true },
  });
  expect(verdictsOf(claims.good)).toEqual(['hubot approved']);
});
