import { beforeAll, expect, test } from 'vitest';
import { workflowRunsRoutes } from '../../../src/features/workflow-runs/routes.js';
import { at, delivery, repository, workflowRunPayload } from '../../support/payloads.js';
import { openState } from '../../support/state.js';

let api;

beforeAll(async () => {
  const state = await openState();
  api = state.serve(workflowRunsRoutes);
  const run = (...fields) => delivery('workflow_run', workflowRunPayload(...fields));
  const failed = { status: 'completed', conclusion: 'failure' };
  const second = { id: 2, workflow_id: 8, event: 'schedule', head_branch: 'v1', head_sha: 'abc' };
  await state.apply(
    run({ id: 1, run_attempt: 2, created_at: at(1) }),
    // Another repository that has had the same name.
    run({ ...second, ...failed }, { repository: repository('acme/api', { id: 200 }) }),
  );
  await state.apply(run({ id: 1, ...failed, updated_at: at(9) }));
});

test.each([
  ['repository=acme/api', ['1', '2']],
  ['repository=200', ['2']],
  ['status=queued', ['1']],
  ['conclusion=failure', ['2']],
  ['workflowId=8', ['2']],
  ['event=schedule', ['2']],
  ['branch=v1', ['2']],
  ['headSha=abc', ['2']],
  [`since=${at(1)}`, ['1']],
])('/workflow-runs?%s lists %j', async (query, ids) => {
  expect(await api.ids(`/workflow-runs?${query}`)).toEqual(ids);
});

test('a rerun is not ended by the late completion of the attempt before', async () => {
  expect((await api.get('/workflow-runs/1')).json()).toMatchObject({
    repository: 'acme/api',
    runAttempt: 2,
    status: 'queued',
    conclusion: null,
  });
});

test('an unknown run is a 404', async () => {
  expect((await api.get('/workflow-runs/9')).statusCode).toBe(404);
});
