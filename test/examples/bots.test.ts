import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { autoMerge } from '../../examples/auto-merge.js';
import { remind } from '../../examples/review-reminder.js';
import { handOff } from '../../examples/temporal-handoff.js';
import { openTemporal } from '../../src/platform/temporal/connection.js';
import { testHandler } from '../../src/testing.js';
import { createNamespace, onFinished } from '../support/services.js';

const passed = (name) => ({ name, conclusion: 'success' });
const skipped = { name: 'test', conclusion: 'skipped' };
const READY = { checks: [passed('lint'), passed('test')], reviews: [{ state: 'approved' }] };
const MERGE = 'PUT /repos/acme/api/pulls/1/merge';

test('auto-merge has at most 30 lines', () => {
  const text = readFileSync(new URL('../../examples/auto-merge.js', import.meta.url), 'utf8');
  expect(text.trimEnd().split('\n').length).toBeLessThanOrEqual(30);
});

test('auto-merge refreshes, merges the commit that it judged, and does so once', async () => {
  const first = await testHandler(autoMerge, READY);
  expect(first).toMatchObject({ refreshes: 1, result: { note: 'merged' } });
  expect(first.requests).toEqual([
    { method: 'PUT', path: MERGE.slice(4), query: {}, body: { sha: 'a'.repeat(40) } },
  ]);
  expect((await testHandler(autoMerge, { ...READY, steps: first.steps })).requests).toEqual([]);
  await expect(
    testHandler(autoMerge, { ...READY, responses: { [MERGE]: { status: 405 } } }),
  ).rejects.toMatchObject({ status: 405 });
});

test('auto-merge takes a neutral check, and a skipped one while all others have passed', async () => {
  const checks = [{ name: 'lint', conclusion: 'neutral' }, skipped];
  expect((await testHandler(autoMerge, { ...READY, checks })).result.note).toBe('merged');
});

test.each([
  [{ complete: false }, 'loaded'],
  [{ checks: [] }, 'waiting for lint, test'],
  [{ checks: [passed('lint'), { name: 'test' }] }, 'waiting for test'],
  [{ checks: [...READY.checks, { name: 'test', conclusion: 'failure' }] }, 'waiting for test'],
  [{ reviews: [{ state: 'approved' }, { state: 'changes_requested' }] }, 'changes'],
  [{ reviews: [{ state: 'approved', commitId: 'earlier' }] }, 'approval'],
  [
    { checks: [passed('lint'), skipped, { name: 'build', conclusion: 'failure' }] },
    'waiting for test',
  ],
  [{ checks: [passed('lint'), skipped, { name: 'build' }] }, 'waiting for test'],
  [{ pullRequest: { draft: true } }, 'draft'],
  [{ pullRequest: { state: 'closed' } }, 'not open'],
  [{ refreshed: { reviews: [{ state: 'dismissed' }] } }, 'approval'],
])('auto-merge leaves %j alone', async (state, words) => {
  const { result, requests, refreshes } = await testHandler(autoMerge, { ...READY, ...state });
  expect([result.note, requests, refreshes]).toEqual([
    expect.stringContaining(words),
    [],
    state.refreshed ? 1 : 0,
  ]);
});

test('the reminder waits a day from its first call, and then comments once', async () => {
  const pullRequest = { requestedReviewers: ['ann', 'bob'] };
  const first = await testHandler(remind, { pullRequest });
  const [[key, sinceMs]] = Object.entries(first.steps);
  expect([first.result.wakeAt - sinceMs, first.requests]).toEqual([86_400_000, []]);
  const due = await testHandler(remind, { pullRequest, steps: { [key]: sinceMs - 86_400_000 } });
  expect(due.requests).toMatchObject([
    {
      path: '/repos/acme/api/issues/1/comments',
      body: { body: expect.stringContaining('@ann @bob') },
    },
  ]);
  expect((await testHandler(remind, { pullRequest, steps: due.steps })).requests).toEqual([]);
  expect((await testHandler(remind)).result).toEqual({});
});

test('the hand-off starts one workflow for a pull request, and signals it each time', async () => {
  const temporal = openTemporal({ ...(await createNamespace()), taskQueue: 'unused' });
  onFinished(() => temporal.close());
  const { client } = temporal;
  for (const state of ['open', 'closed'])
    await testHandler(handOff(client), { pullRequest: { state } });
  const { events } = await client.workflow.getHandle('pull-request-1').fetchHistory();
  const signals = events.flatMap((event) => event.workflowExecutionSignaledEventAttributes ?? []);
  expect(
    signals.map(({ input }) => JSON.parse(Buffer.from(input.payloads[0].data).toString()).state),
  ).toEqual(['open', 'closed']);
});
