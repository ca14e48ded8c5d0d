import { mkdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { readNeeds } from '../../src/app/doctor/needs.js';
import { buildManifest, registrationUrl } from '../../src/app/github-app/manifest.js';
import { parseDotenv, withVariables } from '../../src/platform/settings/dotenv.js';
import { startGitHub } from '../support/github.js';
import { configIn } from '../support/inside.js';
import { createFolder, startCli } from '../support/process.js';
import { waitFor } from '../support/wait.js';

const URL_FLAG = ['--url', 'https://hooks.example.com'];
const valuesOf = (text) =>
  Object.fromEntries([...parseDotenv(text, '.env')].map(([name, { value }]) => [name, value]));

/** As over SSH: the browser gets the form from a data URL, and cannot come back. */
async function startPasting(files, more = []) {
  const github = await startGitHub({ prefix: '/api/v3' });
  const cwd = createFolder(files);
  const env = { GITHUB_API_URL: github.url, SSH_CONNECTION: 'x' };
  const cli = startCli(['app', 'create', ...URL_FLAG, ...more], { cwd, env, stdin: 'pipe' });
  const form = atob(await waitFor(() => /base64,(\S+)\n/.exec(cli.output.stderr)?.[1]));
  const [action, manifest] = ['action', 'value'].map((name) =>
    new RegExp(`${name}="([^"]*)"`).exec(form)[1].replaceAll('&quot;', '"'),
  );
  const body = new URLSearchParams({ manifest });
  const { headers } = await fetch(action, { method: 'POST', body, redirect: 'manual' });
  const paste = (text) => cli.child.stdin.write(`${text}\n`);
  return { github, cwd, cli, paste, back: new URL(headers.get('location')) };
}

test('on an Enterprise Server, a pasted address creates the App, after wrong ones that do not', async () => {
  const files = {
    '.env': '# mine\r\nexport GITHUB_WEBHOOK_SECRET="old"\r\nGITHUB_APP_ID=\r\nOTHER=1',
  };
  const { github, cwd, cli, paste, back } = await startPasting(files, ['--org', 'acme']);
  paste(back.href.replace('state=', 'state=0'));
  paste('stale');
  await waitFor(() => /`state` differs[^]*answered 404/.test(cli.output.stderr));
  paste(back.href);
  const { code, stdout, stderr } = await cli.ended;
  expect([code, stdout]).toEqual([
    0,
    expect.stringMatching(/installations\/new[^]*hookwarden doctor/),
  ]);
  expect(github.requests[0].path).toBe('/organizations/acme/settings/apps/new');

  const { secret } = github.appHook();
  const text = readFileSync(join(cwd, '.env'), 'utf8');
  expect(text).toMatch(/^# mine\nOTHER=1\nGITHUB_APP_ID=4711\n/);
  expect(valuesOf(text)).toMatchObject({
    GITHUB_WEBHOOK_SECRET: secret,
    GITHUB_WEBHOOK_SECRET_PREVIOUS: 'old',
  });
  for (const file of ['.env', 'github-app-4711.pem'])
    expect(statSync(join(cwd, file)).mode & 0o777).toBe(0o600);
  expect(stdout + stderr).not.toContain(secret);
  expect(await startCli(['app', 'create', ...URL_FLAG], { cwd }).ended).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/^An App is set already/),
  });
});

test('a failure to save says where the key is instead', async () => {
  const { cwd, cli, paste, back } = await startPasting();
  mkdirSync(join(cwd, 'github-app-4711.pem'));
  paste(back.searchParams.get('code'));
  const { code, stderr } = await cli.ended;
  const [, file] = /are in (\S+)\. Add/.exec(stderr);
  const saved = valuesOf(readFileSync(file, 'utf8'));
  rmSync(dirname(file), { recursive: true });
  expect([code, atob(saved.GITHUB_APP_PRIVATE_KEY)]).toEqual([
    1,
    expect.stringContaining('PRIVATE KEY'),
  ]);
});

const needsWith = (maintenance = {}) => {
  const destinations = [
    { name: 'a', url: 'https://a.test', secretEnv: 'SECRET', events: ['release.created', '*'] },
  ];
  const settings = JSON.stringify({ workers: { maintenance }, destinations });
  return readNeeds(configIn(createFolder({ 'hookwarden.yaml': settings }), { SECRET: 'secret' }));
};

test.each([
  [{}, {}, {}],
  [{ rerunCancelled: true }, {}, { actions: 'write' }],
  [{}, { permission: { contents: 'write', actions: 'read' } }, { contents: 'write' }],
])('with %j and %j, the App may write %j', async (maintenance, wishes, writes) => {
  const { manifest } = buildManifest(await needsWith(maintenance), {
    url: 'https://a.test/',
    event: ['merge_group'],
    ...wishes,
  });
  const read = 'metadata actions checks contents issues merge_queues pull_requests statuses'.split(
    ' ',
  );
  expect(manifest).toMatchObject({
    hook_attributes: { url: 'https://a.test/webhooks/github' },
    default_events: expect.arrayContaining(['release', 'merge_group', 'check_run', 'label']),
  });
  expect(manifest.default_permissions).toEqual({
    ...Object.fromEntries(read.map((name) => [name, 'read'])),
    ...writes,
  });
});

test.each([
  [{ url: 'hooks.example.com' }, '--url must be'],
  [{ url: 'https://a.test', event: ['relase'] }, 'Did you mean release?'],
])('%j is refused', async (wishes, message) => {
  const needs = await needsWith();
  expect(() => buildManifest(needs, wishes)).toThrow(message);
});

test.each([
  ['https://api.github.com', 'https://github.com'],
  ['https://api.acme.ghe.com', 'https://acme.ghe.com'],
  ['https://api.corp.test/api/v3', 'https://api.corp.test'],
])('the form of %s is at %s', (api, site) => {
  expect(registrationUrl(api, undefined, 's')).toBe(`${site}/settings/apps/new?state=s`);
});

test.each(['a b', 'a$b #c', `it's "x" \\n`, 'a\nB=1'])(
  '%j is set in a .env as it is, and spares the rest',
  (value) => {
    const text = 'KEY="x\nA=inside"\nA="1\n2" # old\nB=2';
    expect(valuesOf(withVariables(text, { A: value }))).toEqual({
      KEY: 'x\nA=inside',
      A: value,
      B: '2',
    });
  },
);

test('init overwrites nothing, and its settings are valid, also with their examples switched on', async () => {
  const cwd = createFolder({ 'bot.mjs': 'mine' });
  expect((await startCli(['init', '--json'], { cwd }).ended).json().kept).toEqual(['bot.mjs']);
  expect(readFileSync(join(cwd, 'bot.mjs'), 'utf8')).toBe('mine');
  const settings = readFileSync(join(cwd, 'hookwarden.yaml'), 'utf8').replace(
    /^# (?=\w+:| )/gm,
    '',
  );
  const env = { PROBOT_SECRET: 's', ALERT_URL: 'https://a.test' };
  const checked = await startCli(['config', 'check', '--json'], {
    cwd: createFolder({ 'hookwarden.yaml': settings }),
    env,
  }).ended;
  expect(checked.json().settings).toMatchObject({
    bots: { startWithUp: ['bot.mjs'] },
    destinations: [{ name: 'my-probot' }],
  });
});

test.each([
  [['--url', 'http://hooks.example.com'], 'is not https'],
  [['--url', 'https://localhost:3000'], 'GitHub cannot reach'],
  [[...URL_FLAG, '--org', 'https://github.com/orgs/acme-labs/people'], 'such as acme-labs'],
])('app create %j is refused before it starts', async (flags, words) => {
  const { code, stderr } = await startCli(['app', 'create', ...flags], { cwd: createFolder() })
    .ended;
  expect([code, stderr]).toEqual([2, expect.stringContaining(words)]);
});
