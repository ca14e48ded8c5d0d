import { generateKeyPairSync } from 'node:crypto';
import { createServer } from 'node:http';
import { expect, it, onTestFinished, vi } from 'vitest';
import { classifyError } from '../../../src/platform/errors.js';
import { openGitHub } from '../../../src/platform/github/client.js';
import { GitHubRefusal, RateLimitedError } from '../../../src/platform/github/errors.js';
import { gitHubCredentials, isHostedByGitHub } from '../../../src/platform/github/options.js';
import { quotaWaitMs, rateLimitWaitMs } from '../../../src/platform/github/rate-limit.js';
import { startGitHub } from '../../support/github.js';
import { waitFor } from '../../support/wait.js';

async function setUp({ app = false, settings = {}, ...options } = {}) {
  const github = await startGitHub(options);
  const api = github.addRepository('acme/api');
  const client = openGitHub(app ? github.appEnv : github.env, {
    timeout: 60_000,
    reservePercent: 50,
    pointsPerMinute: 400,
    ...settings,
  });
  const as = (fullName = 'acme/api', more = {}) =>
    client.as({ kind: 'repository', fullName, ...more }, { priority: 'repair', ...more });
  const getRepository = (fullName = 'acme/api', more = {}) =>
    as(fullName, more).request(`GET /repos/${fullName}`);
  return { github, client, api, as, getRepository };
}
const where = { owner: 'acme', repo: 'api' };
const classOf = (promise) =>
  promise.then(
    () => 'no error',
    (error) => classifyError(error).errorClass,
  );

it('keeps an id above 2^53 exact, and pages, on an Enterprise Server', async () => {
  const { github, api, as } = await setUp({ prefix: '/api/v3' });
  const run = github.addRun(api, { id: '9007199254740993' });
  for (let n = 0; n < 5; n++) github.addJob(run);
  const octokit = as();
  const jobs = await octokit.paginate(octokit.rest.actions.listJobsForWorkflowRun, {
    ...where,
    run_id: '9007199254740993',
    per_page: 2,
  });
  expect(jobs.map(({ run_id }) => String(run_id))).toEqual(Array(5).fill('9007199254740993'));
});

it.each([
  [{ connection: 'cut' }, 'network'],
  [{ connection: 'drop' }, 'network'],
  [{ connection: 'hang' }, 'network'],
  [{ status: 502 }, 'service'],
  [{ status: 429 }, 'service'],
  [{ status: 403, message: 'Resource not accessible by integration' }, 'unknown'],
])('classes the fault %j as %s, also while paging', async (fault, errorClass) => {
  const { github, as } = await setUp({
    settings: { timeout: fault.connection === 'hang' ? 100 : 60_000 },
  });
  github.addFault(fault);
  expect(await classOf(as().paginate('GET /repos/acme/api/issues'))).toBe(errorClass);
  expect(github.requests.length).toBeLessThanOrEqual(1);
});

it('cancels a request that is under way, also while paging', async () => {
  const { github, as } = await setUp();
  github.addFault({ connection: 'hang' });
  const controller = new AbortController();
  const paging = as('acme/api', { signal: controller.signal }).paginate(
    'GET /repos/acme/api/issues',
  );
  await waitFor(() => github.requests.length);
  controller.abort(new Error('stopped'));
  await expect(paging).rejects.toThrow('stopped');
});

it('follows a rename for a read, and refuses to for a write', async () => {
  const { github, api, as, getRepository } = await setUp();
  const run = github.addRun(api, { conclusion: 'cancelled' });
  github.renameRepository(api, 'acme/core');
  expect((await getRepository()).data.full_name).toBe('acme/core');
  github.addFault({ method: 'POST', status: 301, headers: { location: `${github.url}/meta` } });
  await expect(
    as().rest.actions.reRunWorkflow({ ...where, run_id: run.id }),
  ).rejects.toBeInstanceOf(GitHubRefusal);
  expect(github.requests.at(-1).method).toBe('POST');
});

it('uses one token per installation, and gets a new one when GitHub drops it', async () => {
  const { github, getRepository } = await setUp({ app: true });
  github.addRepository('other/web', { installationId: 8 });
  await Promise.all([getRepository(), getRepository(), getRepository('other/web')]);
  const tokensMade = () =>
    github.requests.filter(({ path, status }) => path.endsWith('access_tokens') && status === 201)
      .length;
  expect(tokensMade()).toBe(2);
  github.expireTokens();
  await getRepository('acme/api', { installationId: '404' });
  expect([tokensMade(), github.requests.at(-1)]).toMatchObject([
    3,
    { caller: 'installation 7', status: 200 },
  ]);
});

const tokenRequests = (github) =>
  github.requests.filter(({ path }) => path.endsWith('access_tokens'));

it('keeps one token for each narrowing, which requests and other processes share', async () => {
  const { github, client, api, getRepository } = await setUp({ app: true });
  const narrowed = (level) => ({
    permissions: { metadata: 'read', repository_projects: level },
    repositoryIds: [String(api.id), '9007199254740993'],
  });
  const tokenOf = async (only) =>
    (await client.identify({ kind: 'repository', fullName: 'acme/api', only })).token;
  await getRepository('acme/api', { only: narrowed('admin') });
  const tokens = await Promise.all([narrowed('admin'), narrowed('write'), undefined].map(tokenOf));
  expect(new Set(tokens).size).toBe(3);
  expect(tokenRequests(github)).toHaveLength(3);
  const [{ body }] = tokenRequests(github);
  expect(body.permissions).toEqual(narrowed('admin').permissions);
  expect(body.repository_ids.map(String)).toEqual(narrowed('admin').repositoryIds);
  for (const empty of [{ permissions: {} }, { repositoryIds: [] }])
    await expect(tokenOf({ ...narrowed('read'), ...empty })).rejects.toThrow('narrowed to nothing');
});

it('replaces a token once, for all who ask, when it has 10 min left', async () => {
  const { github, client } = await setUp({ app: true });
  const token = async () =>
    (await client.identify({ kind: 'installation', installationId: '7' })).token;
  const first = await token();
  onTestFinished(() => vi.useRealTimers());
  vi.setSystemTime(Date.now() + 49 * 60_000);
  expect(await token()).toBe(first);
  vi.setSystemTime(Date.now() + 60_000);
  expect(await Promise.all([token(), token(), token()])).not.toContain(first);
  expect(tokenRequests(github)).toHaveLength(2);
});

it('does not ask again at once for a token that was refused', async () => {
  const { github, client } = await setUp({ app: true });
  for (let n = 0; n < 2; n++)
    await expect(
      client.identify({ kind: 'installation', installationId: '404' }),
    ).rejects.toMatchObject({ status: 404 });
  expect(tokenRequests(github)).toHaveLength(1);
});

it("names the API's version in each request, that for a token too", async () => {
  const { github } = await setUp({ app: true });
  const versions = [];
  const server = createServer(({ headers }, response) => {
    versions.push(headers['x-github-api-version']);
    response.setHeader('content-type', 'application/json').end('{"id":7,"token":"t"}');
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => server.close().closeAllConnections());
  const env = { ...github.appEnv, GITHUB_API_URL: `http://127.0.0.1:${server.address().port}` };
  await openGitHub(env, { timeout: 60_000, reservePercent: 50, pointsPerMinute: 400 })
    .as({ kind: 'repository', fullName: 'acme/api' }, { priority: 'repair' })
    .rest.repos.get(where);
  expect(versions).toEqual(Array(3).fill('2022-11-28'));
});

it('tries a new token again while GitHub refuses it, and asks for no other', async () => {
  const { github, getRepository } = await setUp({ app: true, newTokenDelayMs: 2000 });
  expect((await getRepository()).status).toBe(200);
  expect(github.requests.filter(({ method }) => method === 'POST')).toHaveLength(1);
  expect(github.requests.map(({ status }) => status)).toContain(401);
});

it.each([-15, 15])("signs by GitHub's clock once it is seen to be %d min off", async (minutes) => {
  const { github, getRepository } = await setUp({ app: true, clockOffsetMs: minutes * 60_000 });
  await getRepository();
  expect(github.requests.map(({ status }) => status)).toEqual([401, 200, 201, 200]);
});

it.each([
  [{ limit: 5000, windowMs: 3_600_000 }, false],
  [false, true],
])(
  "where installations show the limit %j, the App's call past its points leaves: %s; one for a token always does",
  async (primaryLimit, leaves) => {
    const { github, client, getRepository } = await setUp({
      app: true,
      primaryLimit,
      settings: { pointsPerMinute: 5 },
    });
    github.addRepository('other/web', { installationId: 8 });
    await getRepository();
    const getApp = (more) =>
      client.as({ kind: 'app' }, { priority: 'essential', ...more }).rest.apps.getAuthenticated();
    for (let n = 0; n < 5; n++)
      expect((await getApp()).headers).not.toHaveProperty('x-ratelimit-limit');
    const controller = new AbortController();
    let left = false;
    const sixth = classOf(getApp({ signal: controller.signal, onRequest: () => (left = true) }));
    expect((await getRepository('other/web')).status).toBe(200);
    controller.abort();
    await sixth;
    expect(left).toBe(leaves);
  },
);

it.each([
  ['https://api.github.com', true],
  ['https://api.acme.ghe.com', true],
  ['https://github.acme.com/api/v3', false],
])('knows whether %s always has rate limits: %s', (GITHUB_API_URL, expected) => {
  expect(isHostedByGitHub({ GITHUB_API_URL })).toBe(expected);
});

it('sends nothing more for a rate-limited installation, while another goes on', async () => {
  const { github, getRepository } = await setUp({ app: true });
  github.addRepository('other/web', { installationId: 8 });
  github.addFault({
    path: '/repos/acme/api',
    status: 403,
    headers: { 'retry-after': '90' },
    times: 1,
  });
  await expect(getRepository()).rejects.toMatchObject({ retryAfterMs: 90_000 });
  await expect(getRepository('acme/api', { priority: 'essential' })).rejects.toBeInstanceOf(
    RateLimitedError,
  );
  expect(github.requests.filter(({ path }) => path === '/repos/acme/api')).toHaveLength(1);
  expect((await getRepository('other/web')).status).toBe(200);
});

it("puts a sweep off after a fifth of the minute's points, while repairs go on", async () => {
  const { github, getRepository } = await setUp({ settings: { pointsPerMinute: 250 } });
  const sweep = () => getRepository('acme/api', { waits: false });
  for (let n = 0; n < 50; n++) await sweep();
  await expect(sweep()).rejects.toBeInstanceOf(RateLimitedError);
  await getRepository();
  expect(github.requests).toHaveLength(51);
});

it('pauses repairs under half of the quota, but not what is essential', async () => {
  const { github, getRepository } = await setUp();
  github.usageOf('token 1').used = 2499;
  await getRepository();
  await getRepository();
  await expect(getRepository()).rejects.toThrow('reserve');
  await getRepository('acme/api', { priority: 'essential' });
  expect(github.usageOf('token 1').used).toBe(2502);
});

it.each([
  [{ limit: 5000, windowMs: 3_600_000 }, false],
  [null, true],
])(
  'with the limit %j, says whether a request past its points for the minute leaves: %s',
  async (primaryLimit, leaves) => {
    const { getRepository } = await setUp({ primaryLimit, settings: { pointsPerMinute: 5 } });
    for (let n = 0; n < 5; n++) await getRepository();
    const controller = new AbortController();
    let left = false;
    const sixth = classOf(
      getRepository('acme/api', { signal: controller.signal, onRequest: () => (left = true) }),
    );
    // This one overtakes a request that is waiting, and follows one that is not.
    await getRepository('acme/api', { priority: 'essential' });
    controller.abort();
    await sixth;
    expect(left).toBe(leaves);
  },
);

it.each([
  [403, { 'retry-after': '7' }, '', 0, 7000],
  [
    403,
    { 'x-ratelimit-limit': '60', 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': '100' },
    '',
    0,
    100_000,
  ],
  [403, {}, 'You have exceeded a secondary rate limit', 0, 60_000],
  [429, {}, '', 2, 240_000],
  [429, {}, '', 50, 900_000],
  [
    403,
    { 'x-ratelimit-limit': '60', 'x-ratelimit-remaining': '5', 'x-ratelimit-reset': '100' },
    'Forbidden',
    0,
    undefined,
  ],
  [404, { 'retry-after': '7' }, '', 0, undefined],
])(
  'reads %i with %j and %j, after %i limits, as a wait of %s ms',
  (status, headers, message, earlier, waitMs) => {
    expect(rateLimitWaitMs({ status, headers, message }, earlier, 0)).toBe(waitMs);
  },
);

it('forgets a spent quota at its reset', () => {
  const quota = { limit: 10, remaining: 0, resetAtMs: 50 };
  expect([quotaWaitMs(quota, 0, 20), quotaWaitMs(quota, 0.5, 60)]).toEqual([30, 0]);
});

it("takes the App's key in each form that people paste, and names the fix for a bad one", () => {
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 1024 });
  const pem = privateKey.export({ type: 'pkcs1', format: 'pem' });
  const read = (key) =>
    gitHubCredentials({ GITHUB_APP_ID: '1', GITHUB_APP_PRIVATE_KEY: key, GITHUB_TOKEN: 't' })
      .privateKey;
  for (const key of [
    pem,
    pem.replaceAll('\n', '\\n'),
    pem.replaceAll('\n', '\r\n'),
    pem.replaceAll('\n', ' '),
    btoa(pem),
  ]) {
    expect(read(key)).toBe(privateKey.export({ type: 'pkcs8', format: 'pem' }));
  }
  expect(() => read(pem.slice(0, 200))).toThrow('.pem file');
  expect(() => read(undefined)).toThrow('needs both');
});
