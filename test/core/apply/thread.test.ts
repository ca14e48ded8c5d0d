import { expect, test } from 'vitest';
import { applyDeliveries } from '../../../src/core/apply/apply.js';
import { createBatchThread } from '../../../src/core/apply/thread.js';
import { insertDeliveries } from '../../../src/core/deliveries/store/deliveries.js';
import { delivery, pullRequestPayload } from '../../support/payloads.js';
import { createFolder, startProgram } from '../../support/process.js';
import { freePort } from '../../support/services.js';
import { log, openState } from '../../support/state.js';

/** Applies with a thread, and counts the batches that it was given. */
async function openThreaded() {
  const state = await openState();
  const thread = createBatchThread(state.url);
  const sent = [];
  const counting = (batch) => (sent.push(batch), thread(batch));
  const apply = async (...deliveries) =>
    applyDeliveries(state.db, log, await insertDeliveries(state.db, deliveries), {}, counting);
  return { ...state, sent, apply };
}

const padded = (bytes) => delivery('ping', { zen: 'x'.repeat(bytes) });
const pull = (id) => delivery('pull_request', pullRequestPayload({ id }), { id: `guid-${id}` });
const job = (status) =>
  delivery('workflow_job', { action: status, workflow_job: { id: 1, status } });

test('a little work starts no thread, and on the thread a refused delivery still dies alone', async () => {
  const { db, apply, sent } = await openThreaded();
  expect(await apply(pull(1))).toBe(1);
  expect(sent).toEqual([]);

  await db.query('ALTER TABLE github_pull_requests ADD CHECK (id <> 3)');
  const unreadable = delivery('ping', '{', { id: 'guid-4' });
  expect(await apply(padded(600_000), pull(2), pull(3), unreadable)).toBe(4);
  expect(sent.length).toBeGreaterThan(1);
  expect(
    await db.query(`SELECT id, reason FROM github_deliveries WHERE state <> 'applied' ORDER BY id`),
  ).toEqual([
    { id: 'guid-3', reason: expect.stringContaining('23514') },
    { id: 'guid-4', reason: expect.stringContaining('not valid JSON') },
  ]);

  await db.query('ALTER TABLE github_pull_requests RENAME TO gone');
  await expect(apply(padded(600_000), pull(5))).rejects.toThrow('PostgreSQL');
  expect(await db.query(`SELECT FROM github_deliveries WHERE state = 'pending'`)).toHaveLength(2);
});

test('a small batch does not overtake the large one before it', async () => {
  const { db, apply, sent } = await openThreaded();
  const first = [...Array.from({ length: 499 }, () => padded(10_000)), job('queued')];
  expect(await apply(...first, job('completed'))).toBe(501);
  expect(sent.map(({ ids }) => ids.length)).toEqual([500, 1]);
  expect(await db.query('SELECT to_status FROM runner_job_history ORDER BY sequence')).toEqual([
    { to_status: 'queued' },
    { to_status: 'completed' },
  ]);
});

test('an outage keeps its class across the thread', async () => {
  const { db, url } = await openState();
  const ids = await insertDeliveries(db, [padded(600_000)]);
  const nowhere = Object.assign(new URL(url), { port: await freePort() }).href;
  await expect(applyDeliveries(db, log, ids, {}, createBatchThread(nowhere))).rejects.toMatchObject(
    { errorClass: 'network' },
  );
});

test('a delivery that runs the thread out of memory is dead, and those around it are applied', async () => {
  const { db, url } = await openState();
  const repositories = Array.from({ length: 300_000 }, (_, id) => ({ id, full_name: `a/${id}` }));
  const hungry = delivery(
    'installation',
    { installation: { id: 1 }, repositories },
    { id: 'guid-2' },
  );
  await insertDeliveries(db, [pull(1), hungry, pull(3)]);
  const built = (file) => new URL(`../../../dist/${file}.js`, import.meta.url).href;
  // The heap's limit is the process's, so this needs one of its own.
  const cwd = createFolder({
    'sweep.mjs': `
      import { sweepDeliveries } from '${built('core/apply/apply')}';
      import { createBatchThread } from '${built('core/apply/thread')}';
      import { openDatabase } from '${built('platform/postgres/database')}';
      const [db, thread] = [openDatabase(process.env.URL, console), createBatchThread(process.env.URL)];
      while ((await db.query("SELECT FROM github_deliveries WHERE state = 'pending'")).length > 0)
        await sweepDeliveries(db, console, {}, thread);
      process.exit();`,
  });
  const args = ['--max-old-space-size=64', 'sweep.mjs'];
  expect(
    await startProgram(process.execPath, args, { cwd, env: { URL: url } }).ended,
  ).toMatchObject({ code: 0 });
  expect(await db.query('SELECT state, reason FROM github_deliveries ORDER BY id')).toEqual([
    { state: 'applied', reason: null },
    { state: 'dead', reason: expect.stringContaining('more memory') },
    { state: 'applied', reason: null },
  ]);
});
