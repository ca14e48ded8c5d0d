import { expect, test } from 'vitest';
import { features } from '../../src/app/features.js';
import { findWorker } from '../../src/app/workers.js';
import { connect } from '../../src/index.js';
import { maskEnvironment } from '../../src/platform/settings/variables.js';
import { variablesOf } from '../../src/runtime/config.js';
import { changeIssue, generated, LABEL, refused, startOllama } from '../support/ollama.js';
import { createSystem, TOKEN } from '../support/system.js';
import { waitFor } from '../support/wait.js';

test('the explainer has no work without OLLAMA_URL, of which only the origin is ever printed', () => {
  expect(findWorker('issue-explainer').hasWork({}, { env: {} })).toBe(false);
  const masked = maskEnvironment(
    { pingUrls: {}, OLLAMA_URL: 'https://token@ollama.test/key' },
    variablesOf(features),
  );
  expect(masked.OLLAMA_URL).toBe('https://ollama.test/***');
});

test('issues are explained after an outage, shown as model-labelled, set aside and retried', async () => {
  const ollama = await startOllama();
  ollama.generate = () => refused(503, 'server busy');
  const system = await createSystem({
    env: { OLLAMA_URL: ollama.url },
    loops: ['issue-explainer'],
    settings: {
      queues: { sweepInterval: '50ms' },
      workers: { 'issue-explainer': { retryDelay: '0s' } },
    },
  });
  const { db, sdk, api } = system;
  await db.query(`INSERT INTO github_repositories (id, owner, name) VALUES (1, 'acme', 'api')`);
  await changeIssue(db, 1, { title: 'Crash \u001b[2J', body: 'One\r\nTwo \u001b[2J' });
  await changeIssue(db, 2);
  const program = await system.start();
  const { adminUrl } = system.addresses;
  const { issues } = await connect({ adminUrl, adminToken: TOKEN });
  const cli = (...args) =>
    system.spawn(['issues', ...args], { ADMIN_PORT: new URL(adminUrl).port }).ended;
  const ids = async (filter) => (await issues.list(filter)).items.map(({ id }) => id);

  const failed = await waitFor(async () => (await system.runs('issue-explainer'))[0]?.event);
  expect(failed).toMatchObject({ explained: 0, error: expect.stringContaining('503') });
  expect(await issues.get('1')).toMatchObject({ classification: null, explainerJob: 'waiting' });

  ollama.generate = (text) => generated(text.includes('Issue 2') ? 'no' : LABEL);
  await sdk.trigger('issue-explainer');
  await waitFor(async () => (await issues.listSetAside({ repository: 'acme/api' })).items[0]);
  expect(await program.logged('an issue is explained')).toMatchObject({ ...LABEL, number: 1 });
  expect((await issues.get('1')).classification).toEqual({
    ...LABEL,
    source: 'model-labelled',
    model: 'llama3.2',
    inputCut: false,
    explainedAt: expect.any(Date),
  });
  expect(await ids({ kind: 'bug', priority: 'high' })).toEqual(['1']);
  expect(await ids({ priority: 'low' })).toEqual([]);
  expect((await api('issues?kind=nonsense')).status).toBe(400);
  await expect(issues.retry('1')).rejects.toMatchObject({ status: 409 });
  await expect(issues.retry('9')).rejects.toMatchObject({ status: 404 });

  const [list, shown, aside] = await Promise.all([
    cli('--kind', 'bug'),
    cli('show', 'Acme/API#1'),
    cli('set-aside'),
  ]);
  expect(list.stdout).toMatch(/MODEL-LABELLED\n1 +acme\/api#1 .*bug, high, intake: It crashes/);
  expect(shown.stdout).toContain('Model-labelled by llama3.2');
  expect(list.stdout + shown.stdout).not.toContain('\u001b');
  expect(aside.stdout).toMatch(/acme\/api#2 .*not JSON/);

  ollama.generate = () => generated(LABEL);
  expect((await cli('retry', '--all')).stdout).toBe('Put back in line: 1.\n');
  await waitFor(async () => (await ids({ kind: 'bug' })).length === 2);

  ollama.generate = () => 'hang';
  const calls = ollama.asked.length;
  await changeIssue(db, 1, { body: 'Edited' });
  await waitFor(() => ollama.asked.length > calls);
  expect(await ids({ kind: 'bug' })).toEqual(['2']);
  await sdk.stop('issue-explainer');
  // The window after an outage is a short one, so the counts are spread over several runs.
  await waitFor(async () => (await system.runs('issue-explainer')).at(-1).event);
  const events = (await system.runs('issue-explainer')).map(({ event }) => event);
  const total = (name) => events.reduce((sum, event) => sum + event[name], 0);
  expect(events.at(-1).queue).toBe('issue-jobs');
  expect(['explained', 'invalid_answers', 'set_aside'].map(total)).toEqual([2, 5, 1]);
});
