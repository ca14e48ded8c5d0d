import { beforeAll, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import {
  countUnexplained,
  leaseNextJob,
  takeEvents,
} from '../../../../src/features/issues/store/jobs.js';
import { findIssue } from '../../../../src/features/issues/store/list.js';
import { retrySetAside, setAsideList } from '../../../../src/features/issues/store/set-aside.js';
import { publishRaw, queueState } from '../../../support/broker.js';
import { changeIssue, generated, LABEL, refused, startOllama } from '../../../support/ollama.js';
import { openSteps } from '../../../support/steps.js';
import { waitFor } from '../../../support/wait.js';

const HOUR = 3_600_000;
const settings = {
  queues: { sweepInterval: '20ms', reconnectDelay: '10ms' },
  workers: { 'issue-explainer': { retryDelay: '0s', maxBreakdowns: 2 } },
};

let ollama, steps, db;
beforeAll(async () => {
  ollama = await startOllama();
  const env = { OLLAMA_URL: ollama.url };
  steps = await openSteps('issue-explainer', { settings, env, broker: true });
  ({ db } = steps);
});
beforeEach(async () => {
  await db.query('DELETE FROM github_issues; DELETE FROM issue_outbox');
  Object.assign(ollama, { asked: [], generate: () => generated(LABEL) });
});

const windowOf = (ms) => ({ deadlineMs: Date.now() + ms, lengthMs: ms });
function open() {
  const controller = new AbortController();
  const ended = steps.run({ signal: controller.signal }).call('explainIssues', windowOf(HOUR));
  return { ended, stop: () => (controller.abort(), ended) };
}
const idle = () => waitFor(async () => (await countUnexplained(db)) === 0, { intervalMs: 10 });
async function drain(cycle = open()) {
  await idle();
  return cycle.stop();
}
const labelOf = async (id) => (await findIssue(db, id)).classification;
const jobs = () => db.query('SELECT * FROM issue_jobs ORDER BY issue_id');
const setAside = async () => (await setAsideList.page(db, { limit: 10 })).items;

/** Makes the model's next answer wait until the function that this returns is called. */
function holdAnswer(reply = generated(LABEL)) {
  let release;
  const held = new Promise((resolve) => (release = () => resolve(reply)));
  const { generate } = ollama;
  ollama.generate = () => ((ollama.generate = generate), held);
  return release;
}
const asked = (count) => waitFor(() => ollama.asked.length === count, { intervalMs: 10 });

test('each text is explained once, whatever else changes, and an old label is never shown', async () => {
  await changeIssue(db, 1, { body: 'Steps' });
  await changeIssue(db, 1, { labels: ['bug'] });
  expect(await drain()).toMatchObject({ consumed: 2, explained: 1, failure: null });
  expect(await labelOf(1)).toMatchObject({ ...LABEL, source: 'model-labelled', inputCut: false });
  expect(ollama.asked[0]).toMatchObject({
    stream: false,
    truncate: false,
    format: { required: ['kind', 'priority', 'component', 'summary'] },
    options: { num_ctx: expect.any(Number) },
  });

  await changeIssue(db, 1, { labels: [] });
  expect(await drain()).toMatchObject({ consumed: 1, explained: 0 });

  await changeIssue(db, 1, { body: '€'.repeat(5000) });
  expect(await labelOf(1)).toBeNull();
  await drain();
  expect(await labelOf(1)).toMatchObject({ inputCut: true });
  expect(ollama.asked).toHaveLength(2);
  expect(await db.query('SELECT FROM issue_explanations')).toHaveLength(1);
});

test('closed, removed and unknown issues are skipped, and a reopened one is explained', async () => {
  await changeIssue(db, 1, { state: 'closed' });
  await changeIssue(db, 2, { removed: 'deleted' });
  await changeIssue(db, 3);
  await changeIssue(db, 4);
  await db.query('DELETE FROM github_issues WHERE id = 3');
  await takeEvents(db);
  await db.query(`UPDATE github_issues SET state = 'closed' WHERE id = 4`);
  await drain();
  expect(ollama.asked).toEqual([]);
  await changeIssue(db, 1, { state: 'open' });
  expect((await drain()).explained).toBe(1);
});

test('two workers that race ask once about each issue', async () => {
  for (let id = 1; id <= 20; id++) await changeIssue(db, id).then(() => changeIssue(db, id));
  const [first, second] = await Promise.all([drain(), drain()]);
  expect(first.explained + second.explained).toBe(20);
  expect(ollama.asked).toHaveLength(20);
});

test.each([
  ['has come', true],
  ['is yet to come', false],
])('an edit during the call, whose event %s, voids the answer', async (_when, relayed) => {
  await changeIssue(db, 1, { body: 'old' });
  const release = holdAnswer(generated({ ...LABEL, summary: 'About the old text.' }));
  const cycle = open();
  await asked(1);
  await changeIssue(db, 1, { body: 'new' }, { relayed });
  await takeEvents(db);
  release();
  expect((await drain(cycle)).explained).toBe(1);
  expect(ollama.asked[1].messages[1].content).toContain('new');
  expect(await labelOf(1)).toMatchObject(LABEL);
});

test('messages are taken while the model works: early, twice, or malformed', async () => {
  await changeIssue(db, 1);
  const release = holdAnswer();
  const cycle = open();
  await asked(1);
  const id = await changeIssue(db, 2, {}, { relayed: false });
  const url = steps.variables.AMQP_URL;
  for (const text of ['junk', '["abc","99999999999999999999"]', `["${id}"]`, `["${id}"]`]) {
    await publishRaw(url, 'issue-jobs', text);
  }
  await waitFor(async () => (await jobs()).length === 2);
  release();
  expect(await drain(cycle)).toMatchObject({ consumed: 2, explained: 2 });
  expect((await queueState(url, 'issue-jobs')).messageCount).toBe(0);
});

test("an answer may come after the window's end, and no further call starts", async () => {
  await changeIssue(db, 1);
  await changeIssue(db, 2);
  const release = holdAnswer();
  const cycle = open();
  await asked(1);
  const now = Date.now;
  const later = vi.spyOn(Date, 'now').mockImplementation(() => now() + HOUR);
  onTestFinished(() => later.mockRestore());
  release();
  expect((await cycle.ended).explained).toBe(1);
  expect(await jobs()).toMatchObject([{ issue_id: '2', leased_by: null }]);
});

test('stop ends a call, and frees its job at no cost', async () => {
  await changeIssue(db, 1);
  holdAnswer();
  const cycle = open();
  await asked(1);
  expect(await cycle.stop()).toMatchObject({ explained: 0, failure: null });
  expect(await jobs()).toMatchObject([{ attempts: 0, broke_at: null, leased_by: null }]);
});

test('a job whose lease lapses goes behind the others', async () => {
  for (const id of [1, 2]) await changeIssue(db, id, { body: `Issue ${id}` });
  await db.query('UPDATE issue_outbox SET relayed_at = now()');
  await takeEvents(db);
  const lease = async (ms) => (await leaseNextJob(db, steps.run().runId, ms)).issueId;
  expect([await lease(0), await lease(HOUR), await lease(HOUR)]).toEqual(['1', '2', '1']);
});

test("a takeover frees its own run's job at once, and another run's when the lease ends", async () => {
  const controller = new AbortController();
  const run = steps.run({ signal: controller.signal });
  await changeIssue(db, 1);
  await changeIssue(db, 2);
  await takeEvents(db);
  await leaseNextJob(db, run.runId, HOUR);
  await leaseNextJob(db, steps.run().runId, HOUR);
  const ended = run.call('explainIssues', windowOf(HOUR));
  await waitFor(() => labelOf(1));
  expect(await labelOf(2)).toBeNull();
  await db.query('UPDATE issue_jobs SET leased_until = now()');
  await idle();
  controller.abort();
  expect((await ended).explained).toBe(2);
});

test('five invalid answers set a job aside, until a retry or a new text', async () => {
  ollama.generate = (text) => generated(text.includes('Issue 1') ? 'no' : LABEL);
  await changeIssue(db, 1);
  await changeIssue(db, 2);
  expect(await drain()).toMatchObject({ explained: 1, invalid: 5, setAside: 1, failure: null });
  expect(await setAside()).toMatchObject([
    { id: '1', attempts: 5, lastError: 'The answer is not JSON.' },
  ]);

  await changeIssue(db, 1, { labels: ['bug'] });
  expect((await drain()).invalid).toBe(0);
  await retrySetAside(db, '1');
  expect((await drain()).invalid).toBe(5);
  await changeIssue(db, 1, { title: 'Clearer' });
  expect((await drain()).explained).toBe(1);
  expect(await setAside()).toEqual([]);
});

test.each([500, 503])(
  'while Ollama answers %i, cycles fail and jobs lose nothing',
  async (status) => {
    await changeIssue(db, 1);
    await changeIssue(db, 2);
    ollama.generate = () => refused(status, 'not now');
    for (let cycle = 0; cycle < 7; cycle++) {
      expect((await open().ended).failure).toMatchObject({ errorClass: 'service' });
    }
    const untouched = { attempts: 0, breakdowns: 0, set_aside_at: null, leased_by: null };
    expect(await jobs()).toMatchObject([untouched, untouched]);
    ollama.generate = () => generated(LABEL);
    expect((await drain()).explained).toBe(2);
  },
);

test('an issue that always breaks the model goes behind the rest, and is set aside in the end', async () => {
  ollama.generate = (text) => (text.includes('Issue 1') ? refused(500, 'crash') : generated(LABEL));
  await changeIssue(db, 1);
  expect(await open().ended).toMatchObject({ explained: 0, setAside: 0 });
  await changeIssue(db, 2);
  expect(await open().ended).toMatchObject({ explained: 1, setAside: 0 });
  await changeIssue(db, 3);
  expect(await open().ended).toMatchObject({ explained: 1, setAside: 1 });
  expect(await setAside()).toMatchObject([{ id: '1', attempts: 0, breakdowns: 2 }]);

  await changeIssue(db, 1, { state: 'closed' });
  await takeEvents(db);
  expect(await setAside()).toEqual([]);
});

test('with no broker, relayed events are still explained before the cycle fails', async () => {
  const alone = await openSteps('issue-explainer', { settings, env: { OLLAMA_URL: ollama.url } });
  await changeIssue(alone.db, 1);
  await changeIssue(alone.db, 2);
  await expect(alone.call('explainIssues', windowOf(HOUR))).rejects.toThrow('RabbitMQ');
  expect(await alone.db.query('SELECT FROM issue_explanations')).toHaveLength(2);
});

test('a one-off run without OLLAMA_URL is skipped', async () => {
  const unset = await openSteps('issue-explainer');
  expect(await unset.call('explainIssues', windowOf(HOUR))).toBeNull();
});
