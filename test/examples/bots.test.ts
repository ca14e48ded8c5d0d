import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import autoMerge from '../../examples/auto-merge.js';
import chatops from '../../examples/chatops.js';
import flaky from '../../examples/flaky.js';
import labeller from '../../examples/labeller.js';
import needsRebase from '../../examples/needs-rebase.js';
import signOff from '../../examples/sign-off.js';
import stale from '../../examples/stale.js';
import workInProgress from '../../examples/work-in-progress.js';
import remind from '../../examples/review-reminder.js';
import { handOff } from '../../examples/temporal-handoff.js';
import { openTemporal } from '../../src/platform/temporal/connection.js';
import { testHandler } from '../../src/testing.js';
import { createNamespace, onFinished } from '../support/services.js';

const passed = (name) => ({ name, conclusion: 'success' });
const skipped = { name: 'test', conclusion: 'skipped' };
const RULES = { requiredChecks: ['lint', 'test'], hasConflicts: false };
const READY = {
  checks: [passed('lint'), passed('test')],
  reviews: [{ state: 'approved' }],
  mergeability: RULES,
};
const EXAMPLES = new URL('../../examples/', import.meta.url);
const wantOf = async (handler, state) => (await testHandler(handler, state)).result.want;

test.each(readdirSync(EXAMPLES).filter((name) => name.endsWith('.js')))(
  '%s has at most 25 lines',
  (name) => {
    expect(
      readFileSync(new URL(name, EXAMPLES), 'utf8').trimEnd().split('\n').length,
    ).toBeLessThanOrEqual(25);
  },
);

test.each([
  {},
  { checks: [{ name: 'lint', conclusion: 'neutral' }, skipped] },
  { checks: [...READY.checks, { name: 'optional' }] },
])('auto-merge wants to merge with %j', async (state) => {
  const { writes, requests } = await testHandler(autoMerge, { ...READY, ...state });
  expect([writes, requests]).toEqual([
    [{ field: 'merge', key: '', value: { method: 'merge' } }],
    [],
  ]);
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
  [{ pullRequest: { state: 'closed' } }, 'closed'],
  [{ pullRequest: { labels: ['hold'] } }, 'held'],
  [{ mergeability: { ...RULES, requiredChecks: [] } }, 'none or unknown'],
  [{ mergeability: { ...RULES, requiredChecks: null } }, 'none or unknown'],
  [{ mergeability: { ...RULES, requiredApprovals: 2 } }, '2 approvals'],
  [{ mergeability: { ...RULES, hasConflicts: null } }, 'conflicts'],
  [{ mergeability: { ...RULES, mustBeUpToDate: true, isBehind: true } }, 'update'],
])('auto-merge leaves %j alone', async (state, words) => {
  const { result, writes } = await testHandler(autoMerge, { ...READY, ...state });
  expect([result.note, writes]).toEqual([expect.stringContaining(words), []]);
});

test('the labeller wants the areas whose folders are changed', async () => {
  const files = ['docs/a.md', 'src/b.ts'];
  const config = { 'areas.yml': { docs: 'docs/', ci: '.github/' } };
  expect(await wantOf(labeller, { files, config })).toEqual({
    labels: ['docs'],
    comments: { summary: '2 files changed' },
  });
  expect((await wantOf(labeller, { files })).labels).toEqual([]);
});

test.each([
  [['/hold'], { addLabels: ['hold'] }],
  [['/hold', '/unhold'], { removeLabels: ['hold'] }],
  [['/hold', { name: 'unhold', isNew: false }], undefined],
])('for %j, chatops wants %j', async (commands, want) =>
  expect(await wantOf(chatops, { commands })).toEqual(want),
);

test('/retest runs each failed run again once, also after a call that failed half-way', async () => {
  const workflow_runs = ['failure', 'success', 'failure'].map((conclusion, id) => ({
    id,
    conclusion,
  }));
  const responses = {
    'GET /repos/acme/api/actions/runs': { body: { total_count: 3, workflow_runs } },
  };
  const rerun = (id) => `/repos/acme/api/actions/runs/${id}/rerun-failed-jobs`;
  const failed = await testHandler(chatops, {
    commands: ['/retest'],
    responses: { ...responses, [`POST ${rerun(2)}`]: { status: 500 } },
  }).catch((error) => error);
  const { requests } = await testHandler(chatops, {
    commands: ['/retest'],
    responses,
    steps: failed.steps,
  });
  expect([failed.requests, requests].map((all) => all.slice(1).map(({ path }) => path))).toEqual([
    [rerun(0), rerun(2)],
    [rerun(2)],
  ]);
});

test.each([
  ['[WIP] Swipe', undefined],
  ['Swipe', 'success'],
])('the title %j gives the conclusion %s', async (title, conclusion) => {
  expect((await wantOf(workInProgress, { pullRequest: { title } })).checks.WIP.conclusion).toBe(
    conclusion,
  );
});

test.each([
  [
    ['Fix\n\nSigned-off-by: Mona <Mona@example.com>', { message: 'Merge', parents: ['a', 'b'] }],
    'success',
  ],
  [['Fix\n\nSigned-off-by: Eve <eve@example.com>'], 'action_required'],
  [['Fix'], 'action_required'],
])('the commits %j give sign-off %s', async (commits, conclusion) => {
  expect((await wantOf(signOff, { commits })).checks['sign-off'].conclusion).toBe(conclusion);
});

test.each([
  [true, { labels: ['needs-rebase'], comments: { rebase: expect.stringContaining('@mona') } }],
  [false, { labels: [], comments: { rebase: null } }],
  [null, undefined],
])('with conflicts %s, needs-rebase wants %j', async (hasConflicts, want) => {
  expect(await wantOf(needsRebase, { mergeability: { hasConflicts } })).toEqual(want);
});

test('the reminder waits a day from its first call, and then comments', async () => {
  const pullRequest = { requestedReviewers: ['ann', 'bob'] };
  const first = await testHandler(remind, { pullRequest });
  const [sinceMs] = Object.values(first.steps);
  expect([first.result.wakeAt - sinceMs, first.writes]).toEqual([86_400_000, []]);
  const due = await testHandler(remind, {
    pullRequest,
    steps: first.steps,
    now: first.result.wakeAt,
  });
  expect(due.writes).toMatchObject([
    { field: 'comments', value: expect.stringContaining('@ann @bob') },
  ]);
  expect((await testHandler(remind)).result).toEqual({});
});

test('a stale issue is closed a week after its warning, however long it was idle before', async () => {
  const day = (number) => new Date(Date.UTC(2026, 0, number));
  const issue = { lastHumanActivityAt: day(1) };
  expect((await testHandler(stale, { issue, now: day(30) })).result).toEqual({
    want: { labels: [], comments: { warning: null } },
    wakeAt: day(31),
  });
  const { result, steps } = await testHandler(stale, { issue, now: day(100) });
  expect([result.want.labels, result.want.state, result.wakeAt]).toEqual([
    ['stale'],
    undefined,
    day(107),
  ]);
  expect((await wantOf(stale, { issue, steps, now: day(107) })).state).toBe('closed');
  const refreshed = { issue: { lastHumanActivityAt: day(106) } };
  expect(await wantOf(stale, { issue, steps, refreshed, now: day(107) })).toBeUndefined();
});

test('a failed run is run again once, and reported only if that attempt passes', async () => {
  const call = (run, steps) => testHandler(flaky, { run, steps, pullRequests: [{ number: 7 }] });
  const pathsOf = ({ requests }) => requests.map(({ path }) => path.replace('/repos/acme/api', ''));
  const first = await call({ conclusion: 'failure' });
  const passed = await call({ runAttempt: 2, conclusion: 'success' }, first.steps);
  const others = [
    await call({ conclusion: 'failure' }, first.steps),
    await call({ runAttempt: 2, conclusion: 'failure' }, first.steps),
    await call({ runAttempt: 2, conclusion: 'success' }, passed.steps),
    await call({ runAttempt: 2, conclusion: 'success' }),
  ];
  expect([pathsOf(first), pathsOf(passed), others.flatMap(pathsOf)]).toEqual([
    ['/actions/runs/1/rerun-failed-jobs'],
    ['/issues/7/comments'],
    [],
  ]);
});

test('testHandler refuses a read or a wish that the kind of subject lacks', async () => {
  await expect(testHandler(({ files }) => files(), { issue: {} })).rejects.toThrow('kind issue');
  await expect(testHandler(() => ({ want: { labels: [] } }), { run: {} })).rejects.toThrow(
    'kind workflow_run',
  );
});

test('testHandler gives each event a GUID of its own', async () => {
  const guid = async () =>
    (await testHandler(({ events }) => ({ note: events[0].guid }), { events: [{}] })).result.note;
  expect(await guid()).not.toBe(await guid());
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
