// Installs Hookwarden outside the checkout as a user would, and tries the command and the SDK.
//
//   node scripts/check-install.js pack   from `npm pack` of the working tree, and `hookwarden-client` beside it
//   node scripts/check-install.js git    from the last commit, by its git URL
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  cpSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

const LIMIT_MS = 10 * 60_000;
const APPLY_LIMIT_MS = 90_000;
const checkoutUrl = new URL('..', import.meta.url);
const checkout = fileURLToPath(checkoutUrl);

const SDK_PROGRAM = `
import { connect, type RunResult } from 'hookwarden';

const hookwarden = await connect();
// @ts-expect-error The types are real only if they refuse this.
void (() => hookwarden.trigger('no-such-worker'));
const result: RunResult = await hookwarden.run('service', { window: '1s' });
console.log(result.outcome);
await hookwarden.close();
`;

const MAX_CLIENT_MB = 30;
// Without skipLibCheck, so that a type that our declarations cannot resolve is an error.
const STRICTLY = '--strict --module nodenext --target es2023 --types node'.split(' ');
const { devDependencies } = JSON.parse(readFileSync(join(checkout, 'package.json'), 'utf8'));
const TOOLS = ['typescript', '@types/node'].map((name) => `${name}@${devDependencies[name]}`);
const QUIETLY = ['--no-audit', '--no-fund', '--loglevel=error'];

const source = process.argv[2];
if (source !== 'pack' && source !== 'git') {
  console.error('Usage: node scripts/check-install.js pack|git');
  process.exit(2);
}

const project = mkdtempSync(join(tmpdir(), 'hookwarden-install-'));
const run = (command, args, cwd = project) =>
  execFileSync(command, args, { cwd, encoding: 'utf8', timeout: LIMIT_MS }).trim();

function pack() {
  run('npm', ['pack', '--loglevel=error', '--pack-destination', project], checkout);
  return `./${readdirSync(project).find((name) => name.endsWith('.tgz'))}`;
}

function install() {
  const wanted =
    source === 'pack'
      ? pack()
      : `git+${checkoutUrl.href}#${run('git', ['rev-parse', 'HEAD'], checkout)}`;
  writeFileSync(join(project, 'package.json'), '{ "private": true }');
  // Our lock file and `overrides` do not apply here. With --engine-strict, a package that asks for a
  // newer Node is an error and not a warning. A git install would apply it to our build tools too.
  const strict = `--engine-strict=${source === 'pack'}`;
  run('npm', ['install', strict, ...QUIETLY, wanted, ...TOOLS]);
}

async function suggestedCommand(up) {
  for await (const line of createInterface(up.stdout)) if (line.includes(' send ')) return line;
  throw new Error('`hookwarden up` ended before it was ready.');
}

async function untilBotHasHandledIt() {
  const local = readFileSync(join(project, '.hookwarden', 'local.env'), 'utf8');
  const value = (name) => new RegExp(`^${name}=(.*)$`, 'm').exec(local)[1];
  const deadline = Date.now() + APPLY_LIMIT_MS;
  for (;;) {
    const response = await fetch(`http://127.0.0.1:${value('ADMIN_PORT')}/api/v1/bots/starter`, {
      headers: { authorization: `Bearer ${value('ADMIN_TOKEN')}` },
    });
    const body = await response.json();
    if (body.lastSuccessAt) return;
    assert.ok(
      Date.now() < deadline,
      `The starter bot has handled nothing: ${JSON.stringify(body)}`,
    );
    await sleep(250);
  }
}

/** As docs/operate/deploy.md has it: a link to the package, which the units' command goes through. */
function tryUnits() {
  const current = join(project, 'current');
  symlinkSync('node_modules/hookwarden', current);
  assert.ok(existsSync(join(current, 'docs/operate/deploy.md')));
  for (const unit of readdirSync(join(current, 'ops/systemd'))) {
    const [, command] = /^ExecStart=(.*)$/m.exec(
      readFileSync(join(current, 'ops/systemd', unit), 'utf8'),
    );
    assert.match(
      run('/bin/sh', ['-c', `${command.replace('/opt/hookwarden', project)} --help`]),
      /^Usage/,
    );
  }
}

/** In a folder of its own, where it can resolve nothing of `hookwarden`. It finds the server by `project`'s files. */
function tryClient() {
  const folder = mkdtempSync(join(tmpdir(), 'hookwarden-client-install-'));
  try {
    run(process.execPath, ['scripts/pack-client.js', folder], checkout);
    const [tarball] = readdirSync(folder);
    writeFileSync(join(folder, 'package.json'), '{ "private": true }');
    run('npm', ['install', '--engine-strict', ...QUIETLY, `./${tarball}`], folder);
    assert.doesNotMatch(
      run('npm', ['ls', '--all', '--parseable'], folder),
      /temporalio|\/(pg|amqplib|fastify)$/m,
    );
    const megabytes = (parseInt(run('du', ['-sk', 'node_modules'], folder)) * 1024) / 1e6;
    assert.ok(megabytes < MAX_CLIENT_MB, `hookwarden-client takes ${megabytes} MB.`);
    run('npm', ['install', ...QUIETLY, ...TOOLS], folder);
    cpSync(join(checkout, 'test/types/bot.mts'), join(folder, 'bot.mts'));
    run('node_modules/.bin/tsc', [...STRICTLY, 'bot.mts'], folder);
    assert.equal(run(process.execPath, [join(folder, 'bot.mjs')]), 'acme/api#42');
    console.log(
      `hookwarden-client takes ${megabytes.toFixed(1)} MB, and ran a bot with its types.`,
    );
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

async function tryInstalled() {
  run('npx', ['--no-install', 'hookwarden', 'init']);
  assert.match(run(process.execPath, ['--test', 'bot.test.mjs']), /pass 2/);
  writeFileSync(join(project, 'sdk.mts'), SDK_PROGRAM);
  run('node_modules/.bin/tsc', [...STRICTLY, 'sdk.mts']);

  const up = spawn('node_modules/.bin/hookwarden', ['up'], {
    cwd: project,
    env: { ...process.env, PORT: '0', ADMIN_PORT: '0', LOG_LEVEL: 'warn' },
    stdio: ['ignore', 'pipe', 'inherit'],
    timeout: LIMIT_MS,
  });
  const exited = once(up, 'exit');
  try {
    console.log(run('/bin/sh', ['-c', await suggestedCommand(up)]));
    await untilBotHasHandledIt();
    assert.equal(run(process.execPath, ['sdk.mjs']), 'succeeded');
    if (source === 'pack') tryClient();
  } finally {
    up.kill('SIGINT');
    await exited;
  }
  assert.equal(up.exitCode, 0);
}

try {
  install();
  tryUnits();
  await tryInstalled();
  console.log(
    `Installed from ${source}: init and up ran the starter bot on a signed delivery, and the SDK ran with its types.`,
  );
} finally {
  rmSync(project, { recursive: true, force: true });
}
