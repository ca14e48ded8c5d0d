import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { syncChecks } from '../../../src/app/health/sync-checks.js';
import { workers } from '../../../src/app/workers.js';
import { UsageError } from '../../../src/platform/errors.js';
import { startEndpoint } from '../../support/endpoint.js';
import { READ_ONLY_KEY, startHealthChecks } from '../../support/healthchecks.js';
import { configIn } from '../../support/inside.js';
import { createFolder } from '../../support/process.js';

const LOOPS = ['service', 'hooks', 'cleanup'];

async function sync(site, { env = {}, service = {}, channels = '*', dryRun = false } = {}) {
  const sections = Object.fromEntries(
    workers.map(({ name }) => [name, { enabled: LOOPS.includes(name) }]),
  );
  const settings = { workers: { ...sections, service }, pings: { timeout: '1m' } };
  const folder = createFolder({ 'hookwarden.yaml': JSON.stringify(settings) });
  const { items } = await syncChecks(configIn(folder, { ...site.env, ...env }), {
    channels,
    dryRun,
  });
  return {
    ...Object.fromEntries(items.map((item) => [item.worker, item])),
    results: items.map(({ result }) => result),
  };
}

test('each planned worker gets one check with its timing and channels, and a second sync writes nothing', async () => {
  const site = await startHealthChecks();
  const first = await sync(site);
  expect(first.results).toEqual(['created', 'created', 'created']);
  const channels = site.channels.map(({ id }) => id).join(',');
  expect(site.checks[0]).toMatchObject({
    slug: 'hookwarden-service',
    timeout: 671,
    grace: 660,
    channels,
  });
  expect(first.service.envLine).toBe(`HEALTHCHECKSIO_SERVICE=${site.checks[0].ping_url}`);

  const second = await sync(site, { env: { HEALTHCHECKSIO_API_URL: `${site.url}/api/v3/` } });
  expect(second.service).toEqual({ ...first.service, result: 'unchanged' });
  expect(site.writes()).toHaveLength(3);
});

test('new settings update only their check, rounded up to whole seconds, and a dry run only says so', async () => {
  const site = await startHealthChecks();
  expect((await sync(site, { dryRun: true })).service).toMatchObject({
    result: 'created',
    envLine: null,
  });
  expect(site.checks).toEqual([]);
  await sync(site);
  const service = { window: '100.1s' };
  expect((await sync(site, { service, dryRun: true })).results).toEqual([
    'updated',
    'unchanged',
    'unchanged',
  ]);
  expect(site.writes()).toHaveLength(3);
  await sync(site, { service });
  expect(site.checks[0]).toMatchObject({ timeout: 272, grace: 261 });
});

test('two syncs at once make each check once', async () => {
  const site = await startHealthChecks();
  await Promise.all([sync(site), sync(site)]);
  expect(site.checks).toHaveLength(3);
});

test.each([
  ['its ping URL', (check) => `${check.ping_url}/`, false],
  ['its slug', (check) => check.ping_url.replace(check.uuid, 'ping-key/mine?create=1'), false],
  [
    'its UUID, which alone would be pinged at the wrong site',
    (check) => check.uuid.toUpperCase(),
    true,
  ],
])(
  'a check that is named by %s is updated, and keeps its name',
  async (_name, variable, needsLine) => {
    const site = await startHealthChecks();
    const check = site.add({ name: 'Mine', slug: 'mine' });
    const { service } = await sync(site, { env: { HEALTHCHECKSIO_SERVICE: variable(check) } });
    expect(service).toMatchObject({
      result: 'updated',
      envLine: needsLine ? `HEALTHCHECKSIO_SERVICE=${check.ping_url}` : null,
    });
    expect(check).toMatchObject({ name: 'Mine', slug: 'mine', timeout: 671 });
    expect(site.checks).toHaveLength(3);
  },
);

test('a variable that names no check, several, or that of another worker fails alone and makes none', async () => {
  const site = await startHealthChecks();
  const [twin] = [site.add({ slug: 'twin' }), site.add({ slug: 'twin' })];
  const env = {
    HEALTHCHECKSIO_SERVICE: randomUUID(),
    HEALTHCHECKSIO_HOOKS: `${site.url}/ping/key/twin`,
  };
  const { service, hooks, cleanup } = await sync(site, { env });
  expect(service.error).toMatch('HEALTHCHECKSIO_SERVICE names no check of this project');
  expect(hooks.error).toMatch('Several checks have the slug twin');
  expect(cleanup.result).toBe('created');
  const shared = await sync(site, {
    env: { HEALTHCHECKSIO_SERVICE: twin.ping_url, HEALTHCHECKSIO_HOOKS: twin.ping_url },
  });
  expect(shared.hooks.error).toMatch("also service's");
  expect(site.checks).toHaveLength(3);
});

test('a rate limit and the limit of checks each fail one check, with the cause', async () => {
  const site = await startHealthChecks({ limit: 1 });
  const { answer } = site;
  site.answer = (request) =>
    request.body.includes('hookwarden-service') ? { status: 429 } : answer(request);
  const { service, cleanup, results } = await sync(site);
  expect(results).toEqual(['failed', 'created', 'failed']);
  expect(service.error).toMatch(/429.*rate limit/);
  expect(cleanup.error).toMatch(/403.*limit of checks/);
});

test('channels are chosen by name or id, and a wrong one is refused before anything is written', async () => {
  const site = await startHealthChecks();
  const [email, slack, twin] = site.channels;
  await expect(sync(site, { channels: 'pager' })).rejects.toThrow(
    `no integration. The project has "email" (${email.id})`,
  );
  await expect(sync(site, { channels: 'twin' })).rejects.toThrow('several integrations');
  expect(site.writes()).toEqual([]);
  await sync(site);
  await sync(site, { channels: `slack, ${twin.id}` });
  expect(site.checks.map(({ channels }) => channels)).toEqual(
    Array(3).fill(`${slack.id},${twin.id}`),
  );
});

test('a wrong key or address is named, and the key follows no redirect', async () => {
  const site = await startHealthChecks();
  const withEnv = (env) => sync(site, { env });
  await expect(withEnv({ HEALTHCHECKSIO_API_KEY: '' })).rejects.toThrow(UsageError);
  await expect(withEnv({ HEALTHCHECKSIO_API_KEY: READ_ONLY_KEY })).rejects.toThrow(
    /401.*read-write/,
  );
  await expect(
    withEnv({ HEALTHCHECKSIO_API_URL: site.url.replace('//', '//me:secret@') }),
  ).rejects.toThrow(UsageError);
  await expect(withEnv({ HEALTHCHECKSIO_API_URL: `${site.url}/ping` })).rejects.toThrow(
    /404.*API_URL/,
  );
  const elsewhere = await startEndpoint();
  await expect(withEnv({ HEALTHCHECKSIO_API_URL: elsewhere.url })).rejects.toThrow(/200.*API_URL/);
  site.answer = () => ({ status: 302, headers: { location: `${elsewhere.url}/moved` } });
  await expect(sync(site)).rejects.toThrow(/302.*API_URL/);
  expect(elsewhere.requests).toHaveLength(1);
});
