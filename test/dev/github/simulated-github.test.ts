import { createAppAuth } from '@octokit/auth-app';
import { Octokit } from '@octokit/rest';
import { expect, test } from 'vitest';
import { sign } from '../../../src/core/deliveries/rules/signature.js';
import { startEndpoint } from '../../support/endpoint.js';
import { startGitHub } from '../../support/github.js';
import { waitFor } from '../../support/wait.js';

const names = { owner: 'acme', repo: 'api' };

async function start(options) {
  const github = await startGitHub(options);
  const ask = (path, { headers, ...init } = {}) =>
    fetch(`${github.url}${path}`, {
      redirect: 'manual',
      headers: { authorization: `token ${github.env.GITHUB_TOKEN}`, ...headers },
      ...init,
    });
  const octokit = new Octokit({ baseUrl: github.url, auth: github.env.GITHUB_TOKEN });
  return { github, api: github.addRepository('acme/api', { id: 100 }), ask, octokit };
}

test('runs are paged under a prefix, and a filtered list stops at 1,000', async () => {
  const { github, api, octokit } = await start({ prefix: '/api/v3' });
  for (let count = 0; count < 1050; count++) github.addRun(api);
  const list = (filter) =>
    octokit.paginate(octokit.actions.listWorkflowRunsForRepo, {
      ...names,
      per_page: 100,
      ...filter,
    });
  expect(await list({})).toHaveLength(1050);
  expect(await list({ status: 'queued', created: '>=2020-01-01' })).toHaveLength(1000);
  expect(await list({ branch: 'other' })).toEqual([]);
});

test('a large id is a bare number, and a rerun starts a new attempt', async () => {
  const { github, api, ask } = await start();
  const run = github.addRun(api, { id: '9007199254740993', conclusion: 'cancelled' });
  github.addJob(run);
  const path = '/repos/acme/api/actions/runs/9007199254740993';
  const jobs = async (filter) => (await (await ask(`${path}/jobs?filter=${filter}`)).json()).jobs;
  expect(await (await ask(path)).text()).toContain('"id":9007199254740993');
  expect((await ask(`${path}/rerun`, { method: 'POST' })).status).toBe(201);
  expect((await ask(`${path}/rerun`, { method: 'POST' })).status).toBe(403);
  expect([(await jobs('latest')).length, (await jobs('all')).length]).toEqual([0, 1]);
});

test('a former name redirects, and a hidden repository answers 404', async () => {
  const { github, api, ask, octokit } = await start();
  api.branches['fix/a'] = 'abc';
  github.renameRepository(api, 'acme/core');
  const ref = await octokit.git.getRef({ ...names, ref: 'heads/fix/a' });
  expect(ref.data.object.sha).toBe('abc');
  expect((await ask('/repos/acme/api/actions/runs/1/rerun', { method: 'POST' })).status).toBe(307);
  api.accessible = false;
  expect((await ask('/repositories/100')).status).toBe(404);
});

test('issues are filtered and sorted, with pull requests among them', async () => {
  const { github, api, ask } = await start();
  github.addIssue(api, { updated_at: '2026-01-03T00:00:00Z', state: 'closed' });
  github.addIssue(api, { updated_at: '2026-01-01T00:00:00Z' });
  github.addPullRequest(api, { updated_at: '2026-01-02T00:00:00Z' });
  const query = 'state=all&sort=updated&direction=asc&since=2026-01-02T00:00:00Z';
  const issues = await (await ask(`/repos/acme/api/issues?${query}`)).json();
  expect(issues.map((issue) => [issue.number, 'pull_request' in issue])).toEqual([
    [3, true],
    [1, false],
  ]);
});

test('a 304 costs no quota, and each limit refuses and counts', async () => {
  const { github, ask } = await start({ primaryLimit: { limit: 2, windowMs: 60_000 } });
  const etag = (await ask('/meta')).headers.get('etag');
  const again = await ask('/meta', { headers: { 'if-none-match': etag } });
  expect([again.status, again.headers.get('x-ratelimit-remaining')]).toEqual([304, '1']);
  expect([(await ask('/meta')).status, (await ask('/meta')).status]).toEqual([200, 403]);

  github.settings.primaryLimit = false;
  github.settings.secondaryLimit.points = 3;
  const { headers } = await ask('/meta');
  expect([headers.has('retry-after'), headers.has('x-ratelimit-limit')]).toEqual([true, false]);
  expect(github.limitHits).toEqual({ primary: 1, secondary: 1 });
});

test("the App's routes need its JWT, and an installation's token can expire", async () => {
  const { github, ask } = await start();
  github.addRepository('other/web', { installationId: 8 });
  const { GITHUB_APP_ID: appId, GITHUB_APP_PRIVATE_KEY: privateKey } = github.appEnv;
  const jwt = (await createAppAuth({ appId, privateKey })({ type: 'app' })).token;
  const as = (token, path, method) =>
    ask(path, { method, headers: { authorization: `Bearer ${token}` } });
  const { token } = await (await as(jwt, '/app/installations/7/access_tokens', 'POST')).json();
  await as(jwt, '/app');
  await as(jwt.slice(0, -8), '/app');
  await as(token, '/app');
  await as(token, '/repos/acme/api');
  await as(token, '/repos/other/web');
  github.expireTokens();
  await as(token, '/repos/acme/api');
  expect(github.requests.map(({ status }) => status)).toEqual([201, 200, 401, 401, 200, 404, 401]);
});

test('webhooks are signed and logged, newest first, and can be redelivered', async () => {
  const { github, api, octokit } = await start();
  const { url, requests } = await startEndpoint();
  const hook = { ...names, hook_id: github.addHook({ repository: api, url, secret: 's' }).id };
  const payload = { repository: { full_name: 'acme/api' } };
  const sent = await github.emit('push', payload);
  const dropped = await github.emit('push', payload, {
    drop: true,
    at: new Date(Date.now() - 5000),
  });
  await github.emit('push', payload, { drop: true, logAfterMs: Infinity });
  expect(requests.map(({ headers }) => headers['x-hub-signature-256'])).toEqual([
    sign('s', requests[0].bytes),
  ]);

  const log = await octokit.paginate(octokit.repos.listWebhookDeliveries, { ...hook, per_page: 1 });
  expect(log.map(({ guid, status_code }) => [guid, status_code])).toEqual([
    [sent.guid, 200],
    [dropped.guid, 502],
  ]);
  await octokit.repos.redeliverWebhookDelivery({ ...hook, delivery_id: log[1].id });
  await waitFor(() => requests[1]);
  expect(requests[1].headers['x-github-delivery']).toBe(dropped.guid);
});

test('a fault applies as many times as it is set to', async () => {
  const { github, api, ask } = await start();
  const run = github.addRun(api, { id: 1, conclusion: 'failure' });
  const path = '/repos/acme/api/actions/runs/1';
  github.addFault({ path, status: 502, times: 1 });
  github.addFault({ path, connection: 'cut', times: 1 });
  github.addFault({ path, during: () => (run.name = 'Changed'), times: 1 });
  github.addFault({ method: 'POST', connection: 'drop' });
  expect((await ask(path)).status).toBe(502);
  await expect(ask(path).then((answer) => answer.text())).rejects.toThrow();
  expect((await (await ask(path)).json()).name).toBe('CI');
  await expect(ask(`${path}/rerun`, { method: 'POST' })).rejects.toThrow();
  expect(await (await ask(path)).json()).toMatchObject({ name: 'Changed', run_attempt: 2 });
});
