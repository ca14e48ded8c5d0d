import { beforeAll, expect, test } from 'vitest';
import { expectedLoops } from '../../../src/app/health/collect.js';
import { explain } from '../../../src/app/why/explain.js';
import { whyRoutes } from '../../../src/app/why/routes.js';
import { deleteSucceededRuns } from '../../../src/core/state/tables/deleted-runs.js';
import { claimPullRequests } from '../../../src/features/pull-request-queue/claims/store.js';
import { idleList } from '../../../src/features/pull-request-queue/idle/store.js';
import { DAY, HOUR, MINUTE } from '../../../src/platform/duration.js';
import { configIn } from '../../support/inside.js';
import { delivery, issuesPayload, workflowJobPayload } from '../../support/payloads.js';
import { createFolder } from '../../support/process.js';
import { openState } from '../../support/state.js';

const RUNS = 'https://github.com/acme/api/actions/runs';
const fromNow = (ms) => new Date(Date.now() + ms);
const wakesAt = fromNow(MINUTE);
let state;
let lastId = 1000;

beforeAll(async () => {
  state = await openState();
  await state.apply(delivery('issues', issuesPayload({ number: 1, title: 'Slow' })));
});

/** Every loop sleeps until `wakesAt`, unless `states` says otherwise. */
function parts({ settings = {}, env = { GITHUB_APP_ID: '1' }, states = {} } = {}) {
  const config = configIn(createFolder({ 'hookwarden.yaml': JSON.stringify(settings) }), env);
  const workers = expectedLoops(config).map((loop) => ({
    ...loop,
    state: states[loop.worker] ?? 'sleeping',
    nextRunAt: wakesAt,
  }));
  return { config, db: state.db, monitor: { report: async () => ({ workers }) } };
}

async function why(thing, options) {
  const answer = await explain(parts(options), thing);
  const steps = answer.next.flatMap(({ what, when }) => [what, when]);
  return { ...answer, text: [answer.state, ...answer.why, ...steps].join(' ') };
}

async function insert(table, row) {
  const columns = Object.keys(row).join();
  await state.db.query(
    `INSERT INTO ${table} (${columns}) SELECT ${columns} FROM json_populate_record(NULL::${table}, $1)`,
    [JSON.stringify(row)],
  );
}

async function addPullRequest(row) {
  const id = ++lastId;
  await insert('github_pull_requests', { id, number: id, repository: 'Hand/Made', ...row });
  return `hand/made#${id}`;
}

async function addRun(row) {
  await insert('github_workflow_runs', { id: ++lastId, repository_id: 100, ...row });
  return `${RUNS}/${lastId}`;
}

test('the unnamed queue is spoken of only once something has taken from it', async () => {
  const thing = await addPullRequest({});
  expect((await why(thing)).text).toBe('open');
  await claimPullRequests(state.db, { limit: 100 }, HOUR);
  expect((await why(thing)).text).toContain('A bot has claimed');
});

test.each([
  [{}, true, /NEW, waiting for a bot.*first event/],
  [{ processing_state: 'IDLE', idle_retry_count: 2 }, true, /as retry 2/],
  [{ processing_state: 'RE_REQUESTED', state: 'closed' }, true, /re-requested.*closed one/],
  [{ postponed_until: fromNow(HOUR), claim_failures: 3 }, false, /backing off.*3 times/],
  [{ processing_state: 'PROCESSING', lease_expires_at: fromNow(HOUR) }, false, /A bot has claimed/],
  [{ processing_state: 'UPDATED', lease_expires_at: fromNow(HOUR) }, false, /still waits/],
  [{ processing_state: 'PROCESSING', lease_expires_at: fromNow(-HOUR) }, true, /lease ended 1h/],
  [{ processing_state: 'PROCESSING' }, false, /with no claim/],
  [{ processing_state: 'PROCESSING', updated_at: fromNow(-DAY) }, true, /with no claim/],
  [{ processing_state: 'PROCESSED', state: 'closed', merged: true }, false, /^merged.*Only open/],
  [{ processing_state: 'PROCESSED' }, false, /not idle yet.*retry 1 of 10/],
  [{ processing_state: 'PROCESSED', idle_retry_count: 10 }, false, /GAVE_UP/],
])('a pull request with %j is said to wait only if a claim gets it', async (row, free, words) => {
  const answer = await why(await addPullRequest(row));
  expect(answer.text).toMatch(words);
  expect(answer.state.endsWith('waiting for a bot')).toBe(free);
  const claimed = await claimPullRequests(state.db, { limit: 100 }, HOUR);
  expect(claimed.some(({ id }) => id === answer.id)).toBe(free);
});

test('an idle pull request has its place in the list, and the cycle that takes it', async () => {
  const add = (repository, days, idle_retry_count = 0) =>
    addPullRequest({
      repository,
      processing_state: 'PROCESSED',
      updated_at: fromNow(-days * DAY),
      idle_retry_count,
    });
  for (const row of [
    ['a/a', 9, 1],
    ['a/a', 8],
    ['a/a', 7],
    ['b/b', 2],
    ['b/b', 2, 4],
  ])
    await add(...row);
  const settings = { workers: { 'idle-pull-requests': { retriesPerCycle: 2 } } };
  const { items } = await idleList.page(state.db, { limit: 10 });
  expect(items).toHaveLength(5);
  for (const [index, { repository, number, idleStatus, waitingUntil }] of items.entries()) {
    const { text, next } = await why(`${repository}#${number}`, { settings });
    expect(text).toMatch(new RegExp(`${idleStatus}.*number ${index + 1} .*takes 2`));
    expect(next[0].at).toEqual(waitingUntil ?? new Date(+wakesAt + Math.floor(index / 2) * HOUR));
  }
});

test('a forward that would finish a pull request is its next step', async () => {
  const thing = await addPullRequest({});
  await insert('github_deliveries', { id: 'owed', event: 'pull_request', state: 'applied' });
  await insert('forwards', { delivery_id: 'owed', destination: 'bot', pull_request_id: lastId });
  expect((await why(thing)).next[0].worker).toBe('forwarder');
  expect((await why('OWED')).text).toMatch(
    /pending for bot.*Nothing will happen: bot is no longer/,
  );
});

test('an issue is found by number, with word of another host and of a paused service', async () => {
  const answer = await why('https://ghe.example/ACME/api/pull/1', {
    states: { service: 'paused' },
  });
  expect(answer).toMatchObject({ kind: 'issue', subject: 'Issue acme/api#1, "Slow"' });
  expect(answer.text).toMatch(/came from github.com.*resume service/);
});

test('an unfinished run is looked up when it is quiet and its backoff is over', async () => {
  const [updated_at, next_check_at] = [new Date(), fromNow(HOUR)];
  const run = (checked_at) => addRun({ status: 'queued', updated_at, checked_at, next_check_at });
  expect((await why(await run(updated_at))).next[0].at).toEqual(next_check_at);
  const withNews = await run(fromNow(-HOUR));
  expect((await why(withNews)).next[0].at).toEqual(new Date(+updated_at + 10 * MINUTE));
  expect((await why(`${withNews}/attempts/2`, { env: {} })).text).toMatch(
    /attempt 2.*no GitHub credentials/,
  );
});

test.each([
  [{}, false, /no rerun verdict yet.*rerunCancelled.*only records/],
  [{ rerun_verdict: 'eligible', rerun_judged_attempt: 1 }, true, /every guard.*re-requests it/],
  [{ rerun_verdict: 'superseded', rerun_judged_attempt: 1 }, true, /newer run.*not re-requested/],
  [
    { rerun_verdict: 'superseded', rerun_judged_attempt: 1, run_attempt: 2 },
    true,
    /no rerun verdict/,
  ],
  [{ github_created_at: fromNow(-31 * DAY) }, true, /over 30d old/],
])('a cancelled run with %j gives its verdict', async (row, rerunCancelled, words) => {
  const thing = await addRun({ status: 'completed', conclusion: 'cancelled', ...row });
  const settings = { workers: { maintenance: { rerunCancelled } } };
  expect((await why(thing, { settings })).text).toMatch(words);
});

test('a run that was re-requested is not promised another request', async () => {
  const thing = await addRun({ status: 'completed', conclusion: 'cancelled' });
  const sent = { run_id: lastId, run_attempt: 1, worker_run_id: crypto.randomUUID() };
  await insert('github_run_reruns', { ...sent, outcome: 'refused', detail: 'No access' });
  const { text, next } = await why(thing);
  expect(text).toContain('GitHub refused: No access.');
  expect(next.map(({ worker }) => worker)).toEqual(['cleanup']);
});

test('a run that succeeded is still explained after cleanup', async () => {
  const thing = await addRun({ status: 'completed', conclusion: 'success' });
  expect((await why(thing)).next).toMatchObject([{ worker: 'cleanup', at: wakesAt }]);
  await deleteSucceededRuns(state.db, 10);
  expect((await why(thing)).state).toBe('deleted by cleanup after it succeeded');
});

test('with no credentials a job gets no look-up, but still its backstop', async () => {
  const created = new Date(Math.floor(Date.now() / 1000) * 1000);
  await state.apply(
    delivery(
      'workflow_job',
      workflowJobPayload({ id: 6, run_id: 5, created_at: created.toISOString() }),
    ),
  );
  const steps = async (options) => (await why(`${RUNS}/5/job/6`, options)).next.slice(1);
  expect(await steps()).toMatchObject([
    { worker: 'stale-queued-jobs', at: new Date(+created + HOUR) },
  ]);
  expect(await steps({ env: {} })).toMatchObject([
    { blocked: true },
    { at: new Date(+created + DAY) },
  ]);
  expect((await why(`${RUNS}/4/jobs/6`)).kind).toBe('unknown');
});

test.each([
  ['pending', /service applies it/],
  ['held', /cleanup releases it/],
  ['dead', /Dead: not JSON.*deletes our row/],
])('a %s delivery has its next step', async (id, words) => {
  await insert('github_deliveries', { id, event: 'ping', state: id, reason: 'not JSON' });
  expect((await why(id)).text).toMatch(words);
});

test('a GUID stays text in the command to try', async () => {
  await insert('github_deliveries', { id: 'a;$b', event: 'ping', state: 'dead' });
  expect((await why('a;$b')).commands[0].command).toBe("hookwarden deliveries replay 'a;$b'");
});

test.each([
  [{}, /not yet recovered.*fetches it.*next cycle/],
  [{ source: 'acme:8' }, /acme:8 is no longer checked/],
  [{ delivered_at: fromNow(-4 * DAY) }, /log ended 1d.*gives it up/],
  [{ state: 'lost', reason: 'GitHub has no payload.' }, /lost.*no payload\.$/],
  [{ state: 'recovered' }, /since deleted/],
])('a missed delivery with %j tells of its recovery', async (row, words) => {
  const id = crypto.randomUUID();
  const usual = { id, source: 'app', log_id: 1, event: 'push', delivered_at: new Date() };
  await insert('github_missed_deliveries', { ...usual, ...row });
  expect((await why(id)).text).toMatch(words);
});

test('the route gives reasons and commands for an unknown thing, and a 400 for none', async () => {
  const api = state.serve((app) => whyRoutes(app, parts()));
  const ask = (thing) => api.get(`/why?thing=${encodeURIComponent(thing)}`);
  expect((await ask('acme/api#99')).json()).toMatchObject({
    kind: 'unknown',
    why: expect.arrayContaining([expect.stringContaining('subscribed')]),
    commands: [{ command: 'hookwarden backfill' }, { command: 'hookwarden audit --since 3d' }],
  });
  expect((await ask('acme/apj#1')).json().why[0]).toContain('no repository named acme/apj');
  expect((await ask('two words')).statusCode).toBe(400);
});
