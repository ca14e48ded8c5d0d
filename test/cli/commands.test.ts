import { expect, it } from 'vitest';
import { table } from '../../src/platform/cli/output.js';
import { createFolder, startCli } from '../support/process.js';
import { freePort } from '../support/services.js';
import { createSystem } from '../support/system.js';

const cli = (args, files = {}, env = {}) => startCli(args, { cwd: createFolder(files), env }).ended;

it('checks files from a Windows editor with no service, and prints them resolved', async () => {
  const result = await cli(
    ['config', 'check', '--json'],
    {
      '.env':
        '\ufeffexport PORT="4000"\r\nADMIN_PORT=4001\r\nGITHUB_WEBHOOK_SECRET=\'hunter2\'\r\n',
      'hookwarden.yaml': Buffer.from('\ufeffworkers:\r\n  service: { window: 90s }\r\n', 'utf16le'),
    },
    { ADMIN_PORT: '5001', PORT: '' },
  );
  expect(result.json()).toMatchObject({
    environment: { PORT: 4000, ADMIN_PORT: 5001, GITHUB_WEBHOOK_SECRET: '***' },
    settings: { workers: { service: { window: '90s', onceWindow: '15m' } } },
  });
});

it("masks the query of a destination's URL, which may hold a key", async () => {
  const bot = { name: 'bot', url: 'https://bot.test/hook?code=s3cret', secretEnv: 'BOT_SECRET' };
  const files = { 'hookwarden.yaml': JSON.stringify({ destinations: [bot] }) };
  const result = await cli(['config', 'check', '--json'], files, { BOT_SECRET: 'hunter2' });
  expect(result.json().settings.destinations).toMatchObject([
    { ...bot, url: 'https://bot.test/hook?***' },
  ]);
});

it.each([
  [['config', 'check'], { 'hookwarden.yaml': 'worker: {}' }, 'hookwarden.yaml:1'],
  [['config', 'check'], { '.env': 'HOOKWARDEN_CONFIG=absent.yaml' }, 'does not exist'],
  [['serve'], {}, 'GITHUB_WEBHOOK_SECRET is not set'],
  [['statis'], {}, 'Did you mean status?'],
  [['pause'], {}, 'missing required argument'],
  [['run', 'servise'], {}, 'Did you mean "service"?'],
  [['run', 'service', '--window', '30'], { '.env': 'TEMPORAL_ADDRESS=127.0.0.1:1' }, 'a duration'],
  [
    ['send', 'a.json', '--event', 'ping'],
    { '.env': 'GITHUB_WEBHOOK_SECRET=s', 'a.json': '{' },
    'not JSON',
  ],
])('exits 2 for %j with %j', async (args, files, words) => {
  expect(await cli(args, files)).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining(words),
  });
});

it('exits 1, naming the address, when Temporal is not there', async () => {
  const address = `127.0.0.1:${await freePort()}`;
  const result = await cli(['run', 'service'], {}, { TEMPORAL_ADDRESS: address });
  expect(result).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`Temporal at ${address}`),
  });
});

it('sends a saved payload, and reports a refusal', async () => {
  const system = await createSystem();
  const { webhookUrl } = await system.start('server');
  const send = (secret) =>
    cli(
      ['send', 'a.json', '--event', 'ping', '--json'],
      { 'a.json': '{ }' },
      { PORT: new URL(webhookUrl).port, GITHUB_WEBHOOK_SECRET: secret },
    );
  const sent = await send(system.variables.GITHUB_WEBHOOK_SECRET);
  expect((await system.deliveryRow(sent.json().id)).body.toString()).toBe('{ }');
  expect(await send('wrong')).toMatchObject({ code: 1, stderr: expect.stringContaining('401') });
});

it('keeps text in a table from steering the terminal', () => {
  expect(table(['TITLE', 'N'], [['\u001b[2Ja\nb', null]])[1]).toBe('\\u001b[2Ja b  -');
});

it('warns of a $ that Compose would expand, and keeps it', async () => {
  const files = { '.env': `A=a$b\nB='a$b'\nC="$b"\nD=d # $b\nTEMPORAL_NAMESPACE=n$b` };
  const result = await cli(['config', 'check', '--json'], files);
  expect(result.stderr.match(/\.env:\d(?=.*single quotes)/g)).toEqual([
    '.env:1',
    '.env:3',
    '.env:5',
  ]);
  expect(result.json().environment.TEMPORAL_NAMESPACE).toBe('n$b');
});
