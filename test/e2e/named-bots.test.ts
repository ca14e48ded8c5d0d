import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import {
  checkRunBody,
  eventEnvelope,
  pullRequestBody,
  reviewBody,
} from '../../src/dev/github/bodies.js';
import { connect } from '../../src/index.js';
import { startGitHub } from '../support/github.js';
import { createFolder, startProgram } from '../support/process.js';
import { onFinished } from '../support/services.js';
import { createSystem, TOKEN } from '../support/system.js';
import { waitFor } from '../support/wait.js';

const BOT = fileURLToPath(new URL('../../examples/auto-merge.js', import.meta.url));

test('the example, run through a symlink, merges with its own token, and `why` shows its note', async () => {
  const github = await startGitHub();
  const repository = github.addRepository('acme/api');
  repository.rulesets.main = { checks: [{ context: 'lint' }, { context: 'test' }] };
  const link = join(createFolder(), 'bot.js');
  symlinkSync(BOT, link);
  const system = await createSystem({
    loops: ['service', 'bot-sync', 'bot-writer'],
    env: github.appEnv,
  });
  await system.start();
  const ADMIN_PORT = new URL(system.addresses.adminUrl).port;
  const cli = (...args) => system.spawn(args, { ADMIN_PORT }).ended;
  const added = await cli(
    'bots',
    'add',
    'auto-merge',
    '--permission',
    'contents:write',
    '--repository',
    'acme/api',
  );
  const bot = startProgram(process.execPath, [link], {
    cwd: createFolder(),
    env: { ADMIN_PORT, HOOKWARDEN_BOT_TOKEN: added.stdout.trim() },
  });

  const pull = github.addPullRequest(repository);
  const post = async (event, payload) =>
    system.delivery((await system.post(event, { ...eventEnvelope(repository), ...payload })).id);
  const pass = (name) =>
    post('check_run', {
      check_run: checkRunBody(github.addCheckRun(pull, { name, conclusion: 'success' })),
    });
  // First, or bot-sync might ask about a new repository's head that has no check.
  await pass('lint');
  await post('pull_request', { action: 'opened', pull_request: pullRequestBody(pull) });
  await post('pull_request_review', {
    review: reviewBody(github.addReview(pull)),
    pull_request: { id: pull.id },
  });
  const why = async () => JSON.stringify((await system.api('why?thing=acme/api%231')).body);
  await waitFor(async () => (await why()).includes('waiting for test'));
  expect(await why()).toMatch(
    /Checks: lint success.*Reviews: hubot approved.*auto-merge is called with it/,
  );

  await pass('test');
  await waitFor(() => pull.merged_at);
  expect(await why()).toContain('ready to merge');
  expect((await cli('bots')).stdout).toMatch(/auto-merge +ok +0 .*acme\/api/);
  expect(bot.output.stderr).toBe('');
});

test('a bot that fails on everything shows in health, status, an alert and its page, until it is paused', async () => {
  const system = await createSystem({ loops: ['service'] });
  await system.start();
  await system.db.query(
    `INSERT INTO github_pull_requests (id, state) SELECT n, 'open' FROM generate_series(1, 5) n`,
  );
  const { adminUrl } = system.addresses;
  const { bots } = await connect({ adminUrl, adminToken: TOKEN });
  const stop = new AbortController();
  const running = bots.run('broken', { signal: stop.signal, onError: () => undefined }, () =>
    Promise.reject(new Error('<b>Boom</b>')),
  );
  onFinished(() => (stop.abort(), running));

  const health = async () => (await system.api('/healthz')).body.status;
  await waitFor(async () => (await health()) === 'degraded');
  expect(await system.cli('status')).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/The bot broken is failing[^]*Boom/),
  });
  await waitFor(async () =>
    (await system.api('alerts')).body.items.some(({ subject }) => subject === 'bot:broken'),
  );
  expect((await system.api('/dashboard/bots')).body).toContain('&lt;b&gt;Boom');
  expect((await system.api('/metrics')).body).toContain(
    'hookwarden_bot_state{bot="broken",state="failing"} 1',
  );
  await bots.pause('broken');
  await waitFor(async () => (await health()) === 'ok');
});
