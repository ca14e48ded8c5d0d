import { expect, it } from 'vitest';
import { startGitHub } from '../support/github.js';
import { LABEL, startOllama } from '../support/ollama.js';
import { createFolder, startCli } from '../support/process.js';
import { createSystem } from '../support/system.js';
import { waitFor } from '../support/wait.js';

const quick = { window: '1s', sleepBetweenCycles: '100ms' };
const settingsFor = (...repositories) => ({
  repositories,
  backoff: { service: { initial: '50ms', max: '200ms' } },
  workers: { 'issue-poller': quick },
});
async function setUp(...repositories) {
  const github = await startGitHub();
  const system = await createSystem({
    env: github.env,
    loops: ['service', 'stale-claims', 'issue-poller'],
    settings: settingsFor(...repositories),
  });
  const poller = (repository, test) =>
    waitFor(async () => test(await system.sdk.status('issue-poller', { repository })));
  return { github, system, poller };
}

it('prints the plan with no service, and stretches the interval for many repositories', async () => {
  const plan = async (repositories) =>
    (
      await startCli(['plan'], {
        cwd: createFolder({ 'hookwarden.yaml': JSON.stringify({ repositories }) }),
      }).ended
    ).stdout;
  const [one, many] = await Promise.all([
    plan(['Acme/API', 'https://github.com/acme/api']),
    plan(Array.from({ length: 200 }, (_, n) => `acme/r${n}`)),
  ]);
  expect(
    one
      .split('\n')
      .filter((line) => line.includes('acme'))
      .map((line) => line.replace(/ +/, ' ')),
  ).toEqual([
    'preflight:repository-validator:acme/api',
    'worker:issue-poller:acme/api every 10s',
    'worker:outbox-relay:acme/api every 5s',
  ]);
  expect(many).toMatch(/issue-poller:acme\/r199 +every 40s/);
});

it('polls, follows a rename, and starts or stops only the loops of a repository that was added or removed', async () => {
  const { github, system, poller } = await setUp('acme/api', 'acme/old');
  const [api, renamed] = ['acme/api', 'acme/old', 'acme/web'].map((name) =>
    github.addRepository(name),
  );
  github.renameRepository(renamed, 'acme/new');
  const first = await system.start();
  await first.logged('acme/old was renamed to acme/new');
  github.addIssue(renamed, { title: 'Polled' });
  await expect
    .poll(async () => (await system.api('issues?repository=acme/new')).body.items)
    .toMatchObject([{ title: 'Polled' }]);
  expect(
    (await system.api('workers/issue-poller/pause?repository=Acme/API', { method: 'POST' })).status,
  ).toBe(202);
  await poller('acme/api', ({ state }) => state === 'paused');
  expect((await system.api('workers/issue-poller/pause', { method: 'POST' })).status).toBe(400);
  expect((await system.api('workers')).body.items).toContainEqual(
    expect.objectContaining({ repository: 'acme/api', state: 'paused' }),
  );
  const [status, mistyped] = await Promise.all([
    system.cli('status', '--repository', 'https://github.com/Acme/API', '--json'),
    system.cli('status', '--repository', 'acme/apo'),
  ]);
  expect(status.json().workers).toMatchObject([
    { worker: 'issue-poller', repository: 'acme/api', state: 'paused' },
    { worker: 'outbox-relay', repository: 'acme/api' },
  ]);
  expect([mistyped.code, mistyped.stderr]).toEqual([
    2,
    expect.stringContaining('is not in the setting `repositories`. Did you mean "acme/api"?'),
  ]);

  await first.stop();
  system.writeSettings(settingsFor('acme/api', 'acme/web'));
  await system.start('worker');
  await poller('acme/old', ({ state }) => state === 'stopped');
  await poller('acme/web', ({ lastRun }) => lastRun?.outcome === 'succeeded');
  await poller('acme/api', ({ state }) => state === 'paused');
  github.addIssue(api);
  expect(
    (await system.cli('run', 'issue-poller', '--repository', 'acme/api')).json(),
  ).toMatchObject({ repository: 'acme/api', ticks: 1, issues: 1 });
});

it('names every new repository that fails, while one that has validated only degrades its own loop', async () => {
  const { github, system, poller } = await setUp('acme/api', 'acme/typo', 'acme/secret');
  const api = github.addRepository('acme/api');
  github.addFault({ path: '/repos/acme/secret', status: 403, message: 'SAML' });
  const { code, stderr } = await system.cli('worker');
  expect([code, stderr]).toEqual([1, expect.stringMatching(/acme\/typo: .*spelling/)]);
  expect(stderr).toMatch(/acme\/secret: .*403/);
  expect((await system.sdk.status('stale-claims')).state).toBe('not-started');

  api.accessible = false;
  system.writeSettings(settingsFor('acme/api'));
  await system.start('worker');
  await poller(
    'acme/api',
    ({ state, detail }) => state === 'backing-off' && detail.includes('404'),
  );
});

it('applies deliveries while GitHub is down, and starts the rest when it is back', async () => {
  const { github, system, poller } = await setUp('acme/api');
  github.addRepository('acme/api');
  const off = github.addFault({ status: 503 });
  await system.start('serve', { waitForLoops: false });
  await system.delivery((await system.post('ping', {})).id);
  expect((await system.sdk.status('stale-claims')).state).toBe('not-started');
  off();
  await poller('acme/api', ({ lastRun }) => lastRun?.outcome === 'succeeded');
});

it('takes an issue from the poll through the outbox and the queue to its classification', async () => {
  const [github, ollama] = [await startGitHub(), await startOllama()];
  github.addIssue(github.addRepository('acme/api'), { title: 'It crashes on start' });
  const system = await createSystem({
    env: { ...github.env, OLLAMA_URL: ollama.url },
    loops: ['issue-poller', 'outbox-relay', 'issue-explainer'],
    settings: {
      repositories: ['acme/api'],
      workers: { 'issue-poller': quick, 'outbox-relay': quick },
    },
  });
  await system.start();
  await expect
    .poll(async () => (await system.api('issues')).body.items)
    .toMatchObject([{ classification: { ...LABEL, source: 'model-labelled' } }]);
  expect(ollama.asked).toHaveLength(1);
});
