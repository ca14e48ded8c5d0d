import { expect, test } from 'vitest';
import { connect } from '../../src/index.js';
import { startGitHub } from '../support/github.js';
import { createSystem, SECRET, TOKEN } from '../support/system.js';
import { waitFor } from '../support/wait.js';

async function startAll() {
  const github = await startGitHub();
  const api = github.addRepository('acme/api');
  const system = await createSystem({ env: github.appEnv, loops: [] });
  const hook = github.addHook({ secret: SECRET, url: (await system.start('server')).webhookUrl });
  const sdk = await connect({ adminUrl: system.addresses.adminUrl, adminToken: TOKEN });
  return { github, api, system, hook, sdk };
}

test('doctor and audit work from the command line and the SDK', async () => {
  const { github, system, sdk } = await startAll();
  await system.start('worker');
  await github.emit('ping', {});
  const doctor = await system.cli('doctor');
  // The simulated App has only the events that the first release asked for.
  expect(doctor.stdout).toMatch(/\nwarning +events +GitHub does not send check_run/);
  expect(doctor.stdout).toMatch(/\n\d+ ok, 1 warning\.\n$/);
  expect(doctor.code).toBe(0);

  const { guid } = await github.emit('ping', {}, { drop: 401 });
  expect((await sdk.doctor()).status).toBe('failed');
  const audit = await system.cli('audit', '--since', '3d');
  expect(audit.stdout).toMatch(
    new RegExp(`^GitHub logged 2; we hold 1; here is the other 1[^]*${guid}`),
  );
  expect(audit.code).toBe(1);
  expect((await sdk.audit({ since: '3d' })).gaps).toMatchObject([
    { id: guid, expiresAt: expect.any(Date) },
  ]);
  expect(await sdk.audit({ recover: true })).toMatchObject({ status: 'complete', recovered: 1 });
  await expect(sdk.audit({ wait: 'soon' })).rejects.toMatchObject({ status: 400 });
});

test('a backfill outlives its command and its worker, sleeps out a rate limit, and is attached to', async () => {
  const { github, api, system, sdk } = await startAll();
  github.addPullRequest(api);
  github.addJob(github.addRun(api));
  expect(await sdk.backfill.get()).toBeUndefined();
  const first = await system.start('worker');
  const hang = github.addFault({ path: /jobs$/, connection: 'hang' });
  const command = system.spawn(['backfill']);
  await waitFor(() => github.requests.some(({ path }) => path.endsWith('/jobs')));
  expect(await command.kill('SIGINT')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('goes on in the worker process'),
  });
  await expect(sdk.backfill.start({ dryRun: true })).rejects.toMatchObject({ status: 409 });
  expect(await sdk.backfill.start({ repository: 'Acme/API' })).toMatchObject({ attached: true });

  await first.stop();
  hang();
  github.addFault({ path: /jobs$/, status: 429, headers: { 'retry-after': '1' }, times: 1 });
  const { id } = await sdk.backfill.start();
  const following = sdk.backfill.run();
  await system.start('worker');
  expect(await following).toMatchObject({
    id,
    state: 'finished',
    pullRequests: { added: 1 },
    jobs: { added: 1 },
  });
  expect(github.requests.filter(({ path }) => path.endsWith('/pulls'))).toHaveLength(1);

  github.addFault({ path: /pulls$/, status: 429, headers: { 'retry-after': '600' } });
  let waiting;
  const cancelled = await sdk.backfill.run({
    onProgress(now) {
      if (now.state === 'waiting' && !waiting) void sdk.backfill.cancel();
      if (now.state === 'waiting') waiting = now;
    },
  });
  expect(waiting).toMatchObject({
    waitingUntil: expect.any(Date),
    detail: expect.stringContaining('rate-limited'),
  });
  expect(cancelled.state).toBe('cancelled');
  expect(await sdk.backfill.cancel()).toBe(false);
});

test('with no worker process, a backfill says so and is withdrawn', async () => {
  const { sdk } = await startAll();
  await expect(sdk.backfill.run()).rejects.toThrow(/No worker process answers.*withdrawn/);
  expect((await sdk.backfill.get()).state).toBe('cancelled');
});
