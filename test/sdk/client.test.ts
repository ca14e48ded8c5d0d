import { randomUUID } from 'node:crypto';
import { beforeAll, expect, test } from 'vitest';
import { openLoops } from '../../src/app/client/loops.js';
import { ApiError, connect, UnreachableError } from '../../src/index.js';
import { recordRunStart } from '../../src/runtime/runs/store.js';
import { adminOptions } from '../../src/sdk/admin-options.js';
import { adminToken, serveAdmin } from '../support/bot.js';
import { startEndpoint } from '../support/endpoint.js';
import { at, delivery, issuesPayload, pullRequestPayload } from '../support/payloads.js';
import { openState } from '../support/state.js';

let state, sdk;

beforeAll(async () => {
  state = await openState();
  ({ sdk } = await serveAdmin(state.db));
  await state.apply(
    delivery('pull_request', pullRequestPayload({ title: at(0) })),
    delivery('issues', issuesPayload()),
  );
  await state.db.query(`INSERT INTO github_workflow_runs (id) VALUES (9007199254740993);
    INSERT INTO runner_jobs (id) VALUES (9007199254740993)`);
});

test.each([
  ['deliveries', 'receivedAt'],
  ['pullRequests', 'updatedAt'],
  ['issues', 'updatedAt'],
  ['workflowRuns', 'updatedAt'],
  ['jobs', 'enqueuedAt'],
])('%s are listed and fetched, with %s as a Date', async (name, time) => {
  const { items } = await sdk[name].list({ limit: 1 });
  expect(items).toMatchObject([{ [time]: expect.any(Date) }]);
  expect(await sdk[name].get(items[0].id)).toMatchObject(items[0]);
  const missing = await sdk[name].get('404').catch((error) => error);
  expect(missing).toBeInstanceOf(ApiError);
  expect(missing).toMatchObject({
    status: 404,
    message: expect.stringContaining('has the id 404'),
  });
});

test('a filter takes Dates and booleans, and text that looks like a time stays text', async () => {
  const list = async (filter) => (await sdk.pullRequests.list(filter)).items;
  expect(await list({ since: new Date(at(0)), merged: false, author: undefined })).toMatchObject([
    { title: at(0), githubUpdatedAt: new Date(at(0)), mergedAt: null },
  ]);
  expect(await list({ since: new Date(at(1)) })).toEqual([]);
});

test("a delivery's payload comes as text", async () => {
  const [{ id }] = (await sdk.deliveries.list({ event: 'issues' })).items;
  expect(JSON.parse(await sdk.deliveries.payload(id))).toHaveProperty('issue.number', 1);
});

test("a worker's runs are listed", async () => {
  const run = { runId: randomUUID(), worker: 'service', trigger: 'once', workflowId: 'w' };
  await recordRunStart(state.db, { ...run, dryRun: false, startedAt: at(0) });
  expect((await sdk.runs.list('service', { outcome: 'running' })).items).toMatchObject([
    { ...run, startedAt: new Date(at(0)), finishedAt: null },
  ]);
});

test.each([
  [{ status: 502, body: '<html>' }, 'service'],
  [{ status: 301, headers: { location: '/elsewhere' } }, 'unknown'],
  [{ status: 200, body: '<html>' }, 'unknown'],
  [{ status: 200, body: {} }, 'unknown'],
])("another program's answer %j is an error that says so", async (answer, errorClass) => {
  const { url, requests } = await startEndpoint(() => answer);
  const { pullRequests } = await connect({ adminUrl: `${url}/prefix/api/v1/`, adminToken });
  await expect(pullRequests.claim()).rejects.toMatchObject({
    status: answer.status,
    errorClass,
    message: expect.stringContaining('not as Hookwarden'),
  });
  expect(requests).toMatchObject([{ path: '/prefix/api/v1/pull-requests/claim' }]);
});

test('a server that hangs is given up on', async () => {
  const { url } = await startEndpoint(() => 'hang');
  const { jobs } = await connect({ adminUrl: url, adminToken, adminTimeoutMs: 50 });
  const error = await jobs.list().catch((caught) => caught);
  expect(error).toBeInstanceOf(UnreachableError);
  expect(error.message).toContain('no answer in 50ms');
});

test.each(['', '.', '..'])('the id %j reaches no other route', async (id) => {
  await expect(sdk.deliveries.replay(id)).rejects.toThrow('cannot be an id');
});

const variablesOf = (env) =>
  new Map(Object.entries(env).map(([name, value]) => [name, { value, origin: 'environment' }]));
const optionsFrom = (env, given = {}) => adminOptions(variablesOf(env), given);

test("steering the loops checks Temporal's variables, and none of a bot's own", () => {
  const env = { DATABASE_URL: 'mysql://own', LOG_LEVEL: 'verbose', TEMPORAL_ADDRESS: 'http://t' };
  expect(() => openLoops(variablesOf(env), {})).toThrow(/^environment: TEMPORAL_ADDRESS [^\n]*$/);
});

test("the address and the token default from the environment, whatever else a bot's holds", () => {
  const env = { ADMIN_HOST: '0.0.0.0', ADMIN_TOKEN: 't', DATABASE_URL: 'mysql://own' };
  expect(optionsFrom(env)).toEqual({ adminUrl: 'http://127.0.0.1:3001', adminToken: 't' });
});

test.each([
  [{}, 'ADMIN_TOKEN is not set'],
  [{ adminToken: 'a\nb' }, 'printable ASCII'],
  [{ adminToken, adminUrl: 'localhost:3001' }, 'adminUrl must look like'],
])('the options %j are refused', (given, words) => {
  expect(() => optionsFrom({}, given)).toThrow(words);
});
