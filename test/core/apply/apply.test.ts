import { expect, test } from 'vitest';
import { applyDeliveries, sweepDeliveries } from '../../../src/core/apply/apply.js';
import { insertDeliveries } from '../../../src/core/deliveries/store/deliveries.js';
import {
  at,
  delivery,
  issuesPayload,
  pullRequestPayload,
  webhookExamples,
} from '../../support/payloads.js';
import { log, openState } from '../../support/state.js';

const pull = (id, fields = {}) =>
  delivery('pull_request', pullRequestPayload({ id, ...fields }), { id: `guid-${id}` });
const pings = (count, body = '{}') => Array.from({ length: count }, () => delivery('ping', body));
const states = async ({ rows }) => (await rows('github_deliveries')).map(({ state }) => state);

/** Makes each write of a pull request run this PL/pgSQL first. */
const beforeEachWrite = (db, body) =>
  db.query(`CREATE SEQUENCE calls;
    CREATE FUNCTION fault() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN ${body} RETURN NEW; END $$;
    CREATE TRIGGER fault BEFORE INSERT ON github_pull_requests
    FOR EACH ROW EXECUTE FUNCTION fault()`);

test("every one of Octokit's example payloads is applied", async () => {
  const { db, apply, rows } = await openState();
  const deliveries = webhookExamples.flatMap(({ name, examples }) =>
    examples.map((payload) => delivery(name, payload)),
  );
  expect(await apply(...deliveries)).toBe(deliveries.length);
  const unapplied = `SELECT event, reason FROM github_deliveries WHERE state <> 'applied'`;
  expect(await db.query(unapplied)).toEqual([]);
  for (const table of ['installations', 'repositories', 'pull_requests', 'issues']) {
    expect(await rows(`github_${table}`)).not.toEqual([]);
  }
});

test('an applied delivery records its action and repository, and is not applied again', async () => {
  const { db, apply, rows } = await openState();
  expect(await apply(pull(1))).toBe(1);
  expect(await applyDeliveries(db, log, ['guid-1', 'guid-1', 'unknown'])).toBe(0);
  expect(await rows('github_deliveries')).toMatchObject([
    {
      state: 'applied',
      action: 'opened',
      repository_id: '100',
      repository: 'acme/api',
      applied_at: expect.any(Date),
    },
  ]);
  expect(await rows('github_pull_requests')).toMatchObject([{ processing_state: 'NEW' }]);
});

test.each([
  ['a\u0000b', 'a\ufffdb'],
  ['\ud83d', '\ufffd'],
  [`'"\\ {a,b} $1 ? 🙂`, `'"\\ {a,b} $1 ? 🙂`],
])('the title %j is applied, and the body keeps its bytes', async (title, stored) => {
  const { apply, rows } = await openState();
  const sent = pull(1, { title, labels: [{ name: title }] });
  await apply(sent, delivery('issues', issuesPayload({ title }, { action: title }), { id: 'z' }));
  expect(await rows('github_pull_requests')).toMatchObject([{ title: stored, labels: [stored] }]);
  expect(await rows('github_issues')).toMatchObject([{ title: stored }]);
  expect((await rows('github_deliveries'))[0].body.equals(sent.body)).toBe(true);
});

test('bytes that are not UTF-8 are applied as replacement characters', async () => {
  const { apply, rows } = await openState();
  const body = Buffer.from('{"issue":{"id":1,"title":"caf\xe9"}}', 'latin1');
  await apply(delivery('issues', body), pull(1));
  expect(await rows('github_issues')).toMatchObject([{ title: 'caf\ufffd' }]);
});

test('ids above 2^53 stay exact', async () => {
  const { apply, rows } = await openState();
  const job = '{"id":9007199254740993,"run_id":9223372036854775807,"name":"9007199254740993"}';
  const repository = '{"id":9007199254740995,"full_name":"acme/api"}';
  await apply(delivery('workflow_job', `{"workflow_job":${job},"repository":${repository}}`));
  expect(await rows('runner_jobs')).toMatchObject([
    {
      id: '9007199254740993',
      run_id: '9223372036854775807',
      repository_id: '9007199254740995',
      name: '9007199254740993',
    },
  ]);
});

test('an event whose subject has only an id makes a row', async () => {
  const { apply, rows } = await openState();
  for (const [event, key, table] of [
    ['pull_request', 'pull_request', 'github_pull_requests'],
    ['issues', 'issue', 'github_issues'],
    ['workflow_run', 'workflow_run', 'github_workflow_runs'],
    ['workflow_job', 'workflow_job', 'runner_jobs'],
    ['installation', 'installation', 'github_installations'],
  ]) {
    await apply(delivery(event, { [key]: { id: 1 } }));
    expect(await rows(table)).toMatchObject([{ id: '1' }]);
  }
});

test('a body that cannot be read becomes dead, and its batch goes on', async () => {
  const { apply, rows } = await openState();
  expect(await apply(pull(1), delivery('ping', '{\0', { id: 'guid-2' }), pull(3))).toBe(3);
  expect(await rows('github_deliveries')).toMatchObject([
    { state: 'applied' },
    { state: 'dead', reason: expect.stringContaining('not valid JSON'), applied_at: null },
    { state: 'applied' },
  ]);
});

test.each(['22000', '23514', '54000', 'P0001'])(
  'the delivery that PostgreSQL refuses with %s is the only one to become dead',
  async (code) => {
    const state = await openState();
    await beforeEachWrite(
      state.db,
      `IF NEW.id = 4 THEN RAISE '%', NEW.title USING ERRCODE = '${code}'; END IF;`,
    );
    expect(await state.apply(...[1, 2, 3, 4, 5].map((id) => pull(id, { title: 'secret' })))).toBe(
      5,
    );
    expect(await states(state)).toEqual(['applied', 'applied', 'applied', 'dead', 'applied']);
    const { reason } = (await state.rows('github_deliveries'))[3];
    expect(reason).toContain(code);
    expect(reason).not.toContain('secret');
  },
);

test.each([
  ['a lost connection', 'PERFORM pg_terminate_backend(pg_backend_pid());'],
  ['a full disk', `RAISE disk_full;`],
  ['a missing table', 'PERFORM FROM nowhere;'],
  ['a deadlock that keeps coming back', 'RAISE deadlock_detected;'],
])('%s throws, and leaves the batch pending and unwritten', async (_name, fault) => {
  const state = await openState();
  await beforeEachWrite(state.db, fault);
  await expect(state.apply(pull(1), pull(2))).rejects.toThrow('PostgreSQL');
  expect(await states(state)).toEqual(['pending', 'pending']);
  expect(await state.rows('github_repositories')).toEqual([]);
});

test('a deadlock is retried', async () => {
  const state = await openState();
  await beforeEachWrite(state.db, `IF nextval('calls') = 1 THEN RAISE deadlock_detected; END IF;`);
  await state.apply(pull(1), pull(2));
  expect(await states(state)).toEqual(['applied', 'applied']);
});

test('a row that someone keeps locked postpones only the delivery that changes it', async () => {
  const state = await openState();
  const { db, apply, hold, rows } = state;
  await db.query('INSERT INTO github_pull_requests (id) VALUES (2)');
  const release = await hold('SELECT FROM github_pull_requests FOR UPDATE');
  expect(await apply(pull(1), pull(2, { updated_at: at(1) }), pull(3))).toBe(2);
  expect(await states(state)).toEqual(['applied', 'pending', 'applied']);
  const postponed = (await rows('github_deliveries'))[1];
  expect(postponed.postponed_until.getTime()).toBeGreaterThan(postponed.received_at.getTime());

  await release();
  await db.query(`UPDATE github_deliveries SET postponed_until = now() + interval '1 hour'`);
  expect(await sweepDeliveries(db, log)).toBe(0);
  await db.query('UPDATE github_deliveries SET postponed_until = now()');
  expect(await sweepDeliveries(db, log)).toBe(1);
});

test('a sweep takes the oldest 500, and goes past held rows and those of another worker', async () => {
  const { db, hold } = await openState();
  const deliveries = pings(503);
  await insertDeliveries(db, deliveries);
  await db.query(`UPDATE github_deliveries SET state = 'held' WHERE sequence = 1`);
  await hold('SELECT FROM github_deliveries WHERE sequence = 2 FOR UPDATE');
  expect(await sweepDeliveries(db, log)).toBe(500);
  expect(
    await db.query(`SELECT id FROM github_deliveries WHERE state <> 'applied' ORDER BY sequence`),
  ).toEqual([0, 1, 502].map((index) => ({ id: deliveries[index].id })));
});

test('large deliveries are swept one at a time', async () => {
  const { db } = await openState();
  await insertDeliveries(db, pings(2, JSON.stringify({ zen: 'x'.repeat(25_000_000) })));
  expect([await sweepDeliveries(db, log), await sweepDeliveries(db, log)]).toEqual([1, 1]);
});

test('workers that race over thousands of deliveries apply each once', async () => {
  const { db, rows } = await openState();
  const deliveries = Array.from({ length: 2000 }, (_, id) =>
    delivery('pull_request', {
      pull_request: { id },
      repository: { id: id % 7, full_name: 'a/b' },
    }),
  );
  const ids = await insertDeliveries(db, deliveries);
  const counts = await Promise.all([
    applyDeliveries(db, log, ids),
    applyDeliveries(db, log, ids.slice(700)),
    sweepDeliveries(db, log),
  ]);
  // What they skipped for each other's sake.
  counts.push(await applyDeliveries(db, log, ids));
  expect(counts.reduce((sum, count) => sum + count)).toBe(2000);
  const pulls = await rows('github_pull_requests');
  expect(pulls.filter((row) => row.processing_state === 'NEW')).toHaveLength(2000);
});

test('a body with too many values is dead and unparsed, and one that is only deep is applied', async () => {
  const state = await openState();
  const wide = `{"a":[${'{},'.repeat(1_000_000)}{}]}`;
  const deep = `{"repository":{"id":9007199254740993},"a":${'['.repeat(20_000)}${']'.repeat(20_000)}}`;
  await state.apply(
    delivery('ping', wide, { id: 'a' }),
    delivery('ping', `payload=${wide}`, { id: 'b', encoding: 'form' }),
    delivery('ping', deep, { id: 'c' }),
    pull(1),
  );
  expect(await states(state)).toEqual(['dead', 'dead', 'applied', 'applied']);
  const [{ reason }] = await state.db.query(`SELECT reason FROM github_deliveries WHERE id = 'b'`);
  expect(reason).toContain('intake.maxBodyValues');
});

const largePull = (id) => pull(id, { body: 'x'.repeat(300_000) });
const attempts = async ({ rows }) =>
  (await rows('github_deliveries')).map((row) => row.unfinished_attempts);

test('a large delivery whose attempts never end is tried last and alone, and then is dead', async () => {
  const state = await openState();
  const { db } = state;
  await insertDeliveries(db, [largePull(1), largePull(2)]);
  /** What a process leaves behind that dies in its first batch, some time later. */
  const crash = async () => {
    const ids = await new Promise((resolve) => {
      const never = (batch) => (resolve(batch.ids), new Promise(() => undefined));
      void sweepDeliveries(db, log, {}, never);
    });
    expect(await applyDeliveries(db, log, ids.slice(1))).toBe(0);
    await db.query('UPDATE github_deliveries SET postponed_until = now()');
    return ids;
  };
  expect(await crash()).toEqual(['guid-1', 'guid-2']);
  await insertDeliveries(db, [pull(3)]);
  expect([await crash(), await crash()]).toEqual([['guid-1'], ['guid-1']]);
  expect(await states(state)).toEqual(['pending', 'pending', 'applied']);

  expect(await sweepDeliveries(db, log)).toBe(2);
  expect(await states(state)).toEqual(['dead', 'applied', 'applied']);
  expect((await state.rows('github_deliveries'))[0].reason).toContain('3 attempts');
  expect(await attempts(state)).toEqual([0, 0, 0]);
});

test('an outage counts as no attempt at a large delivery', async () => {
  const state = await openState();
  await beforeEachWrite(state.db, 'RAISE disk_full;');
  await expect(state.apply(largePull(1), pull(2))).rejects.toThrow('PostgreSQL');
  expect(await attempts(state)).toEqual([0, 0]);
});

test('a batch that times out is halved, and the slow delivery is tried alone until it is dead', async () => {
  const state = await openState();
  await beforeEachWrite(state.db, 'IF NEW.id = 3 THEN RAISE query_canceled; END IF;');
  expect(await state.apply(pull(1), pull(2), pull(3), pull(4))).toBe(3);
  expect(await attempts(state)).toEqual([0, 0, 1, 0]);
  for (let sweeps = 0; sweeps < 3; sweeps++) {
    expect((await states(state))[2]).toBe('pending');
    await state.db.query('UPDATE github_deliveries SET postponed_until = NULL');
    await sweepDeliveries(state.db, log);
  }
  expect(await states(state)).toEqual(['applied', 'applied', 'dead', 'applied']);
});
