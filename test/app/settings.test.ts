import { expect, it } from 'vitest';
import { features } from '../../src/app/features.js';
import { parseDotenv } from '../../src/platform/settings/dotenv.js';
import { maskEnvironment, parseVariables } from '../../src/platform/settings/variables.js';
import { parseYamlFile } from '../../src/platform/settings/yaml-file.js';
import { temporalOptions } from '../../src/platform/temporal/options.js';
import { settingsSchema, variablesOf } from '../../src/runtime/config.js';

const settings = (text) => parseYamlFile(text, 'h.yaml', settingsSchema(features));
const environment = (text) =>
  parseVariables(parseDotenv(text, '.env'), ['service', 'database-service']);

it.each([
  '',
  '# nothing',
  'workers:\n',
  'workers:\n  service:\n    # window: 1m\n',
  '---\nrepositories:',
])('gives the defaults for %j', (text) =>
  expect(settings(text).workers.service).toMatchObject({ window: 300_000, enabled: true }),
);

it('reads a no-break space as a space, except in quotes', () => {
  const typed = 'pings:\n  timeout: 1s \nhealth: { failedCycles: 5 }\nbotLogins:\n  - a \n  - b';
  expect(settings(typed.replaceAll(' ', '\u00a0'))).toEqual(settings(typed));
  expect(settings('botLogins:\u00a0["a\u00a0b"]').botLogins).toEqual(['a\u00a0b']);
});

it('takes a repository in any letter case or as a URL, once', () => {
  const typed =
    'repositories: [Acme/API, "https://github.com/acme/api.git", "git@github.com:acme/web.js"]';
  expect(settings(typed).repositories).toEqual(['acme/api', 'acme/web.js']);
});

it.each([
  ['\nworker: {}', 'h.yaml:2: unknown key "worker" in the file. Did you mean "workers"?'],
  [
    'workers:\n  databaseService: {}',
    'h.yaml:2: unknown key "databaseService" in workers. Did you mean "database-service"?',
  ],
  [
    'workers:\n  service:\n    sleep: 1s',
    'h.yaml:3: unknown key "sleep" in workers.service. Did you mean "sleepBetweenCycles"?',
  ],
  [
    'workers:\n  service:\n    window: 30',
    'h.yaml:3: workers.service.window must be a duration with a unit',
  ],
  ['workers:\n  service: { window: 0s }', 'h.yaml:2: workers.service.window must be at least 1ms'],
  [
    'workers:\n  service: { enabled: no }',
    'h.yaml:2: workers.service.enabled must be true or false',
  ],
  ['workers:\n  service: false', 'h.yaml:2: workers.service must be a group'],
  ['repositories:\n  - acme/api\n  - api', 'h.yaml:3: repositories[1] must be owner/name'],
  ['workers:\n\tservice: {}', 'h.yaml:2: YAML allows no tabs'],
  ['pings: {}\npings: {}', 'h.yaml:2: this key is set twice'],
  ['```yaml\npings: {}\n```', 'h.yaml:1: this is a Markdown fence'],
  ['health:\n  failedCycles: "5"', 'h.yaml:2: health.failedCycles is in quotes'],
  ["workers:\n  service: { enabled: 'false' }", 'h.yaml:2: workers.service.enabled is in quotes'],
  ['health:\n  failedCycles: "many"', 'h.yaml:2: health.failedCycles must be a whole number'],
  ['botLogins: *bot', 'Put quotes'],
  ['destinations: [{ name: a, url: "http://me@bot", secretEnv: A }]', 'no user or password'],
  ['- a', 'h.yaml:1: the file must be a group'],
])('refuses %j', (text, message) => expect(() => settings(text)).toThrow(message));

it.each([
  ['\nPORT=eighty', '.env:2: PORT must be a port'],
  ['DATABASE_URL=mysql://me:hunter2@db', '.env:1: DATABASE_URL must look like'],
  ['HOOKWARDEN_USE_PROXY=true', 'needs https_proxy'],
  ['HOOKWARDEN_USE_PROXY=true\nhttps_proxy=socks5://me:hunter2@p', 'must be an HTTP proxy'],
  ['TEMPORAL_ADDRESS=http://temporal:7233', 'must be host:port'],
  ['GITHUB_WEBHOOK_SECERT=hunter2', 'Did you mean "GITHUB_WEBHOOK_SECRET"?'],
  ['HEALTHCHECKSIO_SERVICES=hunter2', 'Did you mean "HEALTHCHECKSIO_SERVICE"?'],
  ['HEALTHCHECKSIO_SERVICE=hunter2', "must be a check's UUID or its ping URL"],
  ['HEALTHCHECKSIO_API_URL=https://me:hunter2@checks.example', 'must have no user'],
  ['TEMPORAL_TLS_CLIENT_KEY_PATH="-----BEGIN PRIVATE KEY-----\\nhunter2"', 'path of the key file'],
  [`GITHUB_APP_PRIVATE_KEY_PATH=${btoa('-----BEGIN RSA')}hunter2`, 'path of the key file'],
])('refuses the variable %j without quoting its value', (text, message) => {
  expect(() => environment(text)).toThrow(message);
  expect(() => environment(text)).not.toThrow('hunter2');
});

it("leaves other programs' variables alone, and masks every secret of ours", () => {
  const env = environment(
    [
      'POST=1\nDATABASE_URL2=other\nPASSWORD=hunter2',
      'HOOKWARDEN_USE_PROXY=true\nHTTPS_PROXY=me:hunter2@proxy:3128',
      'DATABASE_URL=postgres://me:hunter2@db/x?sslpassword=hunter2',
      'AMQP_URL=amqp://me:hunter2,@one, amqps://me:hunter2@two',
      'GITHUB_WEBHOOK_SECRET_PREVIOUS=hunter2\nADMIN_TOKEN=hunter2\nTEMPORAL_API_KEY=hunter2',
      'HEALTHCHECKSIO_SERVICE=https://checks.example/ping/hunter2',
      'HEALTHCHECKSIO_DATABASE_SERVICE=00000000-0000-4000-8000-00000000000A',
    ].join('\n'),
  );
  expect(env.AMQP_URL).toHaveLength(2);
  expect(env.pingUrls['database-service']).toBe(
    'https://hc-ping.com/00000000-0000-4000-8000-00000000000a',
  );
  expect(JSON.stringify(maskEnvironment(env, variablesOf(features)))).not.toMatch(
    /hunter2|00000000000a/,
  );
});

it("reads Temporal's TLS variables", () => {
  const options = (text) => temporalOptions(environment(`TEMPORAL_ADDRESS=t:7233\n${text}`));
  expect(options('').tls).toBeUndefined();
  expect(options('TEMPORAL_TLS=true').tls).toBe(true);
  expect(
    options('TEMPORAL_TLS_CLIENT_CERT_DATA=c\nTEMPORAL_TLS_CLIENT_KEY_DATA=k').tls.clientCertPair,
  ).toEqual({
    crt: Buffer.from('c'),
    key: Buffer.from('k'),
  });
  expect(() => options('TEMPORAL_TLS_CLIENT_CERT_DATA=c')).toThrow('needs its key');
});

it.each([
  ['127.0.0.1:7233', '', true, undefined],
  ['temporal:7233', 'no_proxy=temporal', true, undefined],
  ['a.tmprl.cloud:7233', '', false, undefined],
  ['a.tmprl.cloud:7233', 'HOOKWARDEN_USE_PROXY=true', undefined, 'proxy:3128'],
])('reaches Temporal at %s, with a proxy and %j', (address, more, isDirect, targetHost) => {
  const options = temporalOptions(
    environment(`TEMPORAL_ADDRESS=${address}\nhttps_proxy=http://proxy:3128\n${more}`),
  );
  expect([options.isDirect, options.proxy?.targetHost]).toEqual([isDirect, targetHost]);
});
