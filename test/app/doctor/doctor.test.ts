import { beforeAll, expect, test } from 'vitest';
import { runDoctor } from '../../../src/app/doctor/doctor.js';
import { judgeClock } from '../../../src/app/doctor/rules/clock.js';
import { judgeHookUrl } from '../../../src/features/recovery/rules/hook.js';
import { MINUTE } from '../../../src/platform/duration.js';
import { startGitHub } from '../../support/github.js';
import { configIn } from '../../support/inside.js';
import { createFolder } from '../../support/process.js';
import { query } from '../../support/query.js';
import {
  createDatabase,
  createNamespace,
  createVhost,
  freePort,
  manageBroker,
} from '../../support/services.js';
import { log } from '../../support/state.js';

const URL_OF_HOOK = 'https://hooks.example.com/webhooks/github';
let DATABASE_URL;
beforeAll(async () => void (DATABASE_URL = await createDatabase()));

async function doctor(env, settings = {}) {
  const folder = createFolder({ 'hookwarden.yaml': JSON.stringify(settings) });
  const { checks } = await runDoctor(configIn(folder, env), log);
  for (const { status, fix } of checks)
    expect(fix !== null).toBe(['failed', 'warning'].includes(status));
  return Object.fromEntries(
    checks.map(({ name, status, detail, fix }) => [name, `${status}: ${detail} ${fix ?? ''}`]),
  );
}

async function startApp() {
  const github = await startGitHub();
  github.addRepository('acme/api');
  return { github, hook: github.addHook({ url: URL_OF_HOOK, secret: 's' }), env: github.appEnv };
}
const like = (pattern) => expect.stringMatching(pattern);

test('with everything down, each service fails with its fix, and nothing that needs one is ok', async () => {
  const at = `127.0.0.1:${await freePort()}`;
  const found = await doctor({
    DATABASE_URL: `postgres://u:hunter2@${at}/d`,
    AMQP_URL: `amqp://u:hunter2@${at}`,
    TEMPORAL_ADDRESS: at,
    GITHUB_API_URL: `http://${at}`,
    GITHUB_TOKEN: 'hunter2',
  });
  expect(found).toMatchObject({
    PostgreSQL: like(/^failed.*DATABASE_URL/),
    RabbitMQ: like(/^failed.*AMQP_URL/),
    Temporal: like(/^failed.*TEMPORAL_ADDRESS/),
    credentials: like(/^failed.*GITHUB_API_URL/),
    'webhook secret': like(/^failed/),
    schema: like(/^skipped/),
    'worker process': like(/^skipped/),
    'clock: GitHub': like(/^skipped/),
  });
  expect(Object.values(found).join('\n')).not.toMatch(/^ok|hunter2/m);
});

test('on fresh services it misses the schema and a worker, and declares no queue', async () => {
  const { address, namespace } = await createNamespace();
  const AMQP_URL = await createVhost();
  const env = { AMQP_URL, TEMPORAL_ADDRESS: address, TEMPORAL_NAMESPACE: namespace };
  expect(
    await doctor({ ...env, DATABASE_URL: await createDatabase({ migrated: false }) }),
  ).toMatchObject({
    PostgreSQL: like(/^ok/),
    RabbitMQ: like(/^ok: Version \d/),
    Temporal: like(/^ok/),
    'clock: PostgreSQL': like(/^ok/),
    schema: like(/^failed.*hookwarden migrate/),
    'worker process': like(/^failed.*hookwarden up/),
    credentials: like(/^failed.*GITHUB_APP_ID/),
  });
  expect(await manageBroker('GET', `queues${new URL(AMQP_URL).pathname}`)).toEqual([]);
});

test('an App needs what the settings use, and its installations must have accepted it', async () => {
  const { github, env } = await startApp();
  expect(await doctor(env)).toMatchObject({
    permissions: like(/^ok/),
    installations: like(/^ok/),
    // It has the events that the first release asked for.
    events: like(/^warning.*label/),
    'hook URL': like(/^ok/),
    'hook secret': like(/^ok/),
    'hook deliveries': like(/^skipped/),
    'clock: GitHub': like(/^ok/),
  });
  github.app.events = ['pull_request', 'workflow_job'];
  github.installationChanges.set('7', { permissions: { metadata: 'read' } });
  const destinations = [
    { name: 'bot', url: 'http://127.0.0.1/', secretEnv: 'BOT', events: ['push', 'hookwarden'] },
  ];
  expect(
    await doctor(env, { destinations, workers: { maintenance: { rerunCancelled: true } } }),
  ).toMatchObject({
    permissions: like(
      /^failed: The App lacks actions: write \(for rerunCancelled\), contents: read/,
    ),
    installations: like(/^failed: Not yet accepted by acme: pull_requests: read/),
    events: like(/^failed: GitHub does not send push \(for the destination bot\), workflow_run \(/),
    'secret of bot': like(/^failed: BOT/),
  });
  expect((await doctor(env, { workers: { maintenance: { enabled: false } } })).events).toMatch(
    /^warning/,
  );
  expect(github.requests.filter(({ method }) => method !== 'GET')).toEqual([]);
});

test('checks, statuses and reviews are asked for only once a named bot exists', async () => {
  const { env } = await startApp();
  const own = { ...env, DATABASE_URL: await createDatabase() };
  expect((await doctor(own)).permissions).toMatch(/^ok/);
  await query(
    own.DATABASE_URL,
    `INSERT INTO bots (name, permissions) VALUES ('merge', '{"contents": "write"}')`,
  );
  expect(await doctor(own)).toMatchObject({
    permissions: like(
      /^failed.*checks: read \(for the bot merge\), statuses: read.*contents: write/,
    ),
    events: like(/^warning.*check_run.*status.*pull_request_review/),
  });
});

test.each([
  [401, /^failed.*secrets differ/],
  [404, /^failed.*path/],
  [502, /^failed.*out of reach/],
  [200, /^failed.*not in our database/],
])('a latest delivery that got %i is explained', async (drop, expected) => {
  const { github, env } = await startApp();
  await github.emit('ping', {}, { drop });
  expect((await doctor({ ...env, DATABASE_URL }))['hook deliveries']).toMatch(expected);
});

test('the clock is read even when GitHub refuses the App', async () => {
  const { github, env } = await startApp();
  github.addFault({
    status: 401,
    headers: { date: new Date(Date.now() - 10 * MINUTE).toUTCString() },
  });
  expect(await doctor(env)).toMatchObject({
    credentials: like(/^failed.*clock/),
    permissions: like(/^skipped/),
    'clock: GitHub': like(/^failed.*ahead of GitHub/),
  });
});

test('a fine-grained token cannot read check runs, which fails once there is a bot', async () => {
  const github = await startGitHub({ tokens: ['github_pat_1'] });
  github.addRepository('acme/api');
  const env = { ...github.env, GITHUB_TOKEN: 'github_pat_1', DATABASE_URL: await createDatabase() };
  await query(
    env.DATABASE_URL,
    `INSERT INTO github_repositories (id, owner, name) VALUES (1, 'acme', 'api')`,
  );
  expect((await doctor(env)).permissions).toMatch(/^warning.*checks of acme\/api.*fine-grained/);
  await query(env.DATABASE_URL, `INSERT INTO bots (name) VALUES ('bot')`);
  github.addFault({ path: /status$/, status: 403 });
  expect((await doctor(env)).permissions).toMatch(/^failed.*checks of acme\/api, statuses of/);
});

test("a token's access is tried, and its listed hooks are checked", async () => {
  const github = await startGitHub();
  const repository = github.addRepository('acme/api');
  github.addHook({ id: 7, repository, url: URL_OF_HOOK, events: ['pull_request'] });
  github.addFault({ path: '/repos/acme/api/actions/runs', status: 403 });
  const hooks = { sources: [{ repository: 'acme/api', hookId: 7 }] };
  expect(
    await doctor(github.env, { repositories: ['acme/api'], workers: { hooks } }),
  ).toMatchObject({
    credentials: like(/^ok/),
    permissions: like(/^failed: The token cannot read actions of acme\/api\./),
    'events: acme/api:7': like(/^failed.*workflow_job/),
    'hook secret: acme/api:7': like(/^failed/),
  });
  expect(await doctor(github.env)).toMatchObject({
    permissions: like(/^skipped/),
    hook: like(/^skipped/),
  });
  expect((await doctor({ ...github.env, GITHUB_TOKEN: 'old' })).credentials).toMatch(
    /^failed.*401/,
  );
});

test.each([
  ['', false, 'failed'],
  ['http://hooks.example.com/webhooks/github', true, 'failed'],
  ['https://localhost/webhooks/github', false, 'failed'],
  ['https://hooks.example.com/', false, 'failed'],
  ['https://hooks.example.com/rewritten', true, 'ok'],
  ['https://u:hunter2@hooks.example.com/under/webhooks/github?key=hunter2', false, 'ok'],
])('the hook URL %j, with deliveries arriving %s, is %s', (url, arrives, status) => {
  const finding = judgeHookUrl({
    config: { url },
    arrives,
    webhookPath: '/webhooks/github',
    apiUrl: 'https://github.example.com/api/v3',
  });
  expect(finding.status).toBe(status);
  expect(finding.detail).not.toContain('hunter2');
});

test.each([
  [8000, 'ok'],
  [-10_000, 'warning'],
  [60_000, 'failed'],
])('a clock that shows %i ms during an answer that took 4 s is %s', (theirsMs, status) => {
  expect(
    judgeClock('GitHub', { askedAtMs: 0, answeredAtMs: 4000, theirsMs, precisionMs: 1000 }).status,
  ).toBe(status);
});

test('it suggests the proxy setting when a proxy is named and GitHub cannot be reached', async () => {
  const env = {
    GITHUB_API_URL: 'https://github.invalid',
    GITHUB_TOKEN: 't',
    https_proxy: '127.0.0.1:9',
  };
  expect((await doctor(env)).credentials).toMatch(/^failed.*HOOKWARDEN_USE_PROXY=true/);
});

test("it names an OAuth token as a likely cause of an organization's hidden hook", async () => {
  const { env } = await startGitHub();
  const sources = [{ organization: 'acme', hookId: 5 }];
  expect(Object.values(await doctor(env, { workers: { hooks: { sources } } }))).toContainEqual(
    like(/^failed.*404.*OAuth token/),
  );
});
