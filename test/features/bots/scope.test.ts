import { expect, test } from 'vitest';
import { applyDeliveries } from '../../../src/core/apply/apply.js';
import { applyOptions } from '../../../src/core/apply/options.js';
import { insertDeliveries } from '../../../src/core/deliveries/store/deliveries.js';
import { eventEnvelope, jobBody } from '../../../src/dev/github/bodies.js';
import { timestamp } from '../../../src/dev/github/state.js';
import { checkBots } from '../../../src/features/bots/registry/doctor.js';
import { declareScopes } from '../../../src/features/forwarding/store/enqueue.js';
import { openBots, withOne } from '../../support/named-bots.js';
import { delivery } from '../../support/payloads.js';
import { log } from '../../support/state.js';
import { openSteps } from '../../support/steps.js';
import { waitFor } from '../../support/wait.js';

const repositoriesOf = (claims) => claims.map(({ pullRequest }) => pullRequest.repository).sort();
let aheadMs = 0;
const soon = () => timestamp(Date.now() + (aheadMs += 1000));

function move({ github, send }, repository, fullName, action = 'renamed') {
  github.renameRepository(repository, fullName);
  return send('repository', Object.assign(repository, { updatedAt: soon() }), { action });
}

test('a scope follows a rename, is not inherited with the name, and ends with a transfer', async () => {
  const bots = await openBots();
  const { sdk, open, drain, comment, github, request, register, db } = bots;
  const { token } = await sdk.bots.add('bot', { repositories: ['acme/api'] });
  const pull = await open();
  await move(bots, pull.repository, 'acme/core');
  github.addRepository('acme/api');
  await open('acme/api');
  for (const name of ['acme/api', 'acme/core'])
    expect(await register('bot', { repositories: [name] })).toMatchObject({ status: 200 });
  expect(repositoriesOf(await drain())).toEqual(['acme/core']);
  expect((await sdk.bots.get('bot')).allowedRepositories).toEqual(['acme/core']);
  const read = async (name) =>
    (await request(`pull-requests?repository=${name}`, {}, { token, method: 'GET' })).status;
  expect([await read('acme/core'), await read('acme/api')]).toEqual([200, 403]);
  expect((await checkBots({ db }))['scope of bot:bot'].detail).toContain('acme/api');

  await move(bots, pull.repository, 'other/core', 'transferred');
  await comment(pull);
  expect([await drain(), await read('other/core')]).toEqual([[], 403]);
  await sdk.bots.update('bot', { repositories: ['acme/api'] });
  expect(repositoriesOf(await drain())).toEqual(['acme/api']);
  expect(await checkBots({ db })).toEqual({});
});

test('owner/* follows its account, and not whoever takes its name', async () => {
  const { sdk, open, drain, github, send, register } = await openBots();
  await sdk.bots.add('bot', { repositories: ['ACME/*'] });
  const { repository } = await open();
  await open('other/web');
  const account = Object.assign(github.user('acme'), { login: 'acme-inc' });
  github.renameRepository(repository, 'acme-inc/api');
  await send('organization', repository, {
    action: 'renamed',
    organization: account,
    changes: { login: { from: 'acme' } },
  });
  await open('acme-inc/new');
  await open('acme/squatted');
  expect(repositoriesOf(await drain())).toEqual(['acme-inc/api', 'acme-inc/new']);
  expect(await register('bot', { repositories: ['other/web'] })).toMatchObject({ status: 403 });
});

test("a destination's names are bound too, also when the first event is the rename", async () => {
  const destinations = [
    ['one', 'acme/api'],
    ['all', 'acme/*'],
  ].map(([name, scope]) => ({
    name,
    url: 'http://127.0.0.1:1',
    secretEnv: 'SECRET',
    repositories: [scope],
  }));
  const { db, github, config, sdk } = await openBots({ settings: { destinations } });
  await declareScopes(db, config.settings.destinations);
  async function forwarded(repository, payload = {}, event = 'push') {
    repository.updatedAt = soon();
    const ids = await insertDeliveries(db, [
      delivery(event, { ...eventEnvelope(repository), ...payload }),
    ]);
    await applyDeliveries(db, log, ids, applyOptions(config));
    const rows = await db.query(
      'SELECT destination FROM forwards WHERE delivery_id = $1 ORDER BY 1',
      ids,
    );
    return rows.map(({ destination }) => destination).join();
  }
  const core = github.addRepository('acme/core');
  const renamed = { action: 'renamed', changes: { repository: { name: { from: 'api' } } } };
  expect(await forwarded(core, renamed, 'repository')).toBe('all,one');
  const heir = github.addRepository('acme/api');
  expect([await forwarded(heir), await forwarded(core)]).toEqual(['all', 'all,one']);
  await sdk.destinations.rebind('one');
  expect([await forwarded(heir), await forwarded(core)]).toEqual(['all,one', 'all']);
  github.renameRepository(heir, 'other/api');
  expect(await forwarded(heir)).toBe('');
});

test('an update keeps the token, the events and the steps, and names a mistyped permission', async () => {
  const { sdk, open, claim, act, comment, request, github } = await openBots();
  const { token } = await sdk.bots.add('bot', {
    permissions: { contents: 'read' },
    repositories: ['acme/api'],
  });
  await comment(await open(), { body: '/merge' });
  const [held] = await claim();
  await act('store-step', held, { key: 'k' });
  await act('release', held);
  expect(await sdk.bots.update('bot', { permissions: { contents: 'write' } })).toMatchObject({
    allowedRepositories: ['acme/api'],
  });
  const [again] = (await request('bots/bot/claim', {}, { token })).items;
  expect(again).toMatchObject({ stepKeys: ['k'], events: [{}, { comment: '/merge' }] });
  await act('github-token', again);
  expect(github.requests.at(-1).body.permissions).toEqual({ contents: 'write' });
  expect(await request('bots/bot', {}, { token, method: 'PATCH' })).toMatchObject({ status: 403 });
  await expect(sdk.bots.update('bot', { permissions: { pull_request: 'write' } })).rejects.toThrow(
    'Did you mean pull_requests?',
  );
  await expect(sdk.bots.add('new', { permissions: { workflows: 'read' } })).rejects.toThrow(
    'must be write',
  );
  await expect(sdk.bots.update('none')).rejects.toMatchObject({ status: 404 });
});

test("a process that asks for less gets less, and costs the bot's others nothing", async () => {
  const { open, run, comment, sdk } = await openBots();
  const [api, web] = [await open(), await open('acme/web')];
  const seen = { production: [], laptop: [] };
  const noting =
    (who) =>
    ({ pullRequest, events }) =>
      void seen[who].push(`${pullRequest.repo} ${events.at(-1)?.comment}`);
  const production = run('bot', { onePerRepository: true }, noting('production'));
  await waitFor(() => seen.production.length === 2);
  await production.end();
  run('bot', { repositories: ['acme/web'], wakeOn: ['pull_request'] }, noting('laptop'));
  await comment(web, { body: 'first' });
  await waitFor(() => seen.laptop.includes('web first'));
  await comment(api, { body: '/deploy' });
  await comment(web, { body: 'second' });
  await waitFor(() => seen.laptop.includes('web second'));
  expect(await sdk.bots.get('bot')).toMatchObject({
    backlog: 1,
    repositories: null,
    onePerRepository: true,
  });
  run('bot', { onePerRepository: true }, noting('production'));
  await waitFor(() => seen.production.includes('api /deploy'));
  expect(seen.laptop.filter((call) => call.startsWith('api'))).toEqual([]);
});

test.each([
  ['bots update', ({ sdk }) => sdk.bots.update('bot')],
  [
    'a day',
    async ({ db, claim }, options) => {
      await db.query(
        `UPDATE bot_registrations SET last_contact_at = last_contact_at - interval '1 day' WHERE repositories IS NULL`,
      );
      await claim('bot', { options });
    },
  ],
])(
  'work that only a stopped process takes is trouble, until %s forgets that process',
  async (_, forget) => {
    const bots = await withOne();
    const { db, sdk, register, elapse } = bots;
    await elapse('1 hour');
    await db.query(`UPDATE bot_registrations SET last_contact_at = now() - interval '1 hour';
    UPDATE bots SET created_at = now() - interval '1 hour', last_contact_at = now(), last_success_at = now()`);
    const options = { repositories: ['acme/web'] };
    expect(await register('bot', options)).toMatchObject({
      state: 'stalled',
      detail: expect.stringContaining('acme/api'),
    });
    await forget(bots, options);
    expect(await sdk.bots.get('bot')).toMatchObject({ state: 'ok', backlog: 0, ...options });
  },
);

const ofRepository =
  (action, fields = {}) =>
  ({ send, pull: { repository } }) =>
    send('repository', Object.assign(repository, fields, { updatedAt: soon() }), { action });
const ofInstallation =
  (event, action, more = () => ({})) =>
  ({ apply, pull }) =>
    apply(
      delivery(event, {
        action,
        installation: {
          id: 7,
          updated_at: soon(),
          suspended_at: action === 'suspend' ? soon() : null,
        },
        ...more({ id: pull.repository.id, full_name: pull.repository.fullName }),
      }),
    );

test.each([
  ['is deleted', ofRepository('deleted'), ofRepository('created'), true],
  [
    'is archived',
    ofRepository('archived', { archived: true }),
    ofRepository('unarchived', { archived: false }),
    true,
  ],
  [
    'has the App suspended',
    ofInstallation('installation', 'suspend'),
    ofInstallation('installation', 'unsuspend'),
    false,
  ],
  [
    "was taken out of the App's installation",
    ofInstallation('installation_repositories', 'removed', (it) => ({
      repositories_removed: [it],
    })),
    ofInstallation('installation_repositories', 'added', (it) => ({ repositories_added: [it] })),
    false,
  ],
  [
    'no longer has the App installed',
    ofInstallation('installation', 'deleted'),
    ofInstallation('installation', 'created', (it) => ({
      installation: { id: 8, updated_at: soon() },
      repositories: [it],
    })),
    false,
  ],
])('no bot is called while a repository %s', async (words, end, resume, complete) => {
  const bots = await withOne({ settings: { bots: { failingAfter: 1 } } });
  const { claim, act, elapse, sdk, env } = bots;
  const steps = await openSteps('bot-sync', { env });
  await act('release', (await claim())[0], { error: 'Not Found' });
  await end(bots);
  await elapse('1 min');
  expect(await claim()).toEqual([]);
  await steps.call('alignQueues');
  expect(await sdk.bots.get('bot')).toMatchObject({ state: 'ok', backlog: 0, failures: 0 });
  expect((await sdk.why('acme/api#1')).why).toContain(
    `No bot is called with it, since its repository ${words}.`,
  );
  await resume(bots);
  await steps.call('alignQueues');
  expect(await claim()).toMatchObject([{ complete, events: [{ action: 'opened' }] }]);
});

test("no runner gets a deleted repository's job", async () => {
  const bots = await withOne();
  const { github, send, sdk, pull } = bots;
  const jobs = [];
  for (const repository of [pull.repository, github.addRepository('acme/web')]) {
    jobs.push(github.addJob(github.addRun(repository)));
    await send('workflow_job', repository, {
      action: 'queued',
      workflow_job: jobBody(jobs.at(-1)),
    });
  }
  await ofRepository('deleted')(bots);
  const take = () => sdk.jobs.claim({ runnerName: 'runner', labels: ['self-hosted'] });
  expect([(await take()).id, await take()]).toEqual([String(jobs[1].id), null]);
});
