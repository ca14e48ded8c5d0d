import { beforeAll, expect, test } from 'vitest';
import { jobsRoutes } from '../../../src/features/runner-jobs/routes.js';
import { jobSettings } from '../../../src/features/runner-jobs/settings.js';
import { at, delivery, workflowJobPayload } from '../../support/payloads.js';
import { openState } from '../../support/state.js';

let api;

beforeAll(async () => {
  const state = await openState();
  api = state.serve((app, { db }) =>
    jobsRoutes(app, { db, config: { settings: { jobs: jobSettings.parse({}) } } }),
  );
  const job = (...fields) => delivery('workflow_job', workflowJobPayload(...fields));
  const running = { status: 'in_progress', runner_name: 'gpu-1', labels: ['GPU'] };
  await state.apply(
    job({ id: 1, status: 'completed', conclusion: 'success' }, { installation: { id: 7 } }),
    job({ id: 2, run_id: 5, created_at: at(1), ...running }),
    job({ id: 3 }, { repository: undefined }),
  );
  await state.apply(job({ id: 1, started_at: at(9) }));
});

test.each([
  ['', ['2', '3', '1']],
  ['repository=acme/api', ['2', '1']],
  ['status=running', ['2']],
  ['conclusion=success', ['1']],
  ['runId=5', ['2']],
  ['label=gpu', ['2']],
  ['runnerName=gpu-1', ['2']],
  [`since=${at(1)}`, ['2']],
])('/jobs?%s lists %j', async (query, ids) => {
  expect(await api.ids(`/jobs?${query}`)).toEqual(ids);
});

test('a completed job stays completed after a late event', async () => {
  expect((await api.get('/jobs/1')).json()).toMatchObject({
    status: 'completed',
    githubStatus: 'completed',
    runId: '1',
    installationId: '7',
    enqueuedAt: '2026-01-01T00:00:00.000Z',
  });
});

test('a job with no repository keeps its URL', async () => {
  expect((await api.get('/jobs/3')).json()).toMatchObject({
    repository: null,
    url: 'https://github.com/acme/api/actions/runs/1/job/3',
  });
});

test('an unknown job is a 404', async () => {
  expect((await api.get('/jobs/9')).statusCode).toBe(404);
});
