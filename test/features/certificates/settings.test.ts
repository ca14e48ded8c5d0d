import { join } from 'node:path';
import { expect, test } from 'vitest';
import { certificatesWorker } from '../../../src/activities/certificates.js';
import { maskedAlertSettings } from '../../../src/core/alerts/settings.js';
import { resolveTargets } from '../../../src/features/certificates/target.js';
import { isPlanned, livenessOf } from '../../../src/runtime/plan.js';
import { configIn } from '../../support/inside.js';
import { createFolder } from '../../support/process.js';

const load = (settings, env = {}) =>
  configIn(createFolder({ 'hookwarden.yaml': JSON.stringify(settings) }), env);
const withTargets = (targets) => load({ workers: { certificates: { targets } } });
const namesOf = (targets) =>
  resolveTargets(withTargets(targets).settings.workers.certificates.targets).map((t) => t.name);

test.each([
  [1, 373],
  [50, 505],
  [51, 538],
])('the threshold for %d targets is %d s', (length, seconds) => {
  const config = withTargets(Array.from({ length }, (_, n) => `host${n}.test:443`));
  expect(livenessOf(certificatesWorker, config).thresholdMs).toBe(seconds * 1000);
  expect(isPlanned(certificatesWorker, config)).toBe(true);
});

test('with no targets, no loop is planned', () => {
  expect(isPlanned(certificatesWorker, load({}))).toBe(false);
});

test.each([
  ['Example.test', 'example.test:443'],
  ['example.test:80', 'example.test:80'],
  ['https://example.test:8443/hook?token=x', 'example.test:8443'],
  ['bücher.test', 'xn--bcher-kva.test:443'],
  ['[::1]:8443', '[::1]:8443'],
  [{ url: 'https://[::1]/' }, '[::1]:443'],
  [{ host: '10.0.0.5:5671', serverName: 'mq.test' }, '10.0.0.5:5671 (mq.test)'],
])('the target %j is named %s', (target, name) => {
  expect(namesOf([target, target])).toEqual([name]);
});

test('one address with two sets of CAs is two targets', () => {
  expect(resolveTargets(['a:1', { target: 'a:1', caFile: 'ca.pem' }])).toMatchObject([
    { name: 'a:1' },
    { name: 'a:1 (trusting ca.pem)' },
  ]);
});

test.each([
  ...[
    '',
    'a b',
    'a:0',
    'a:',
    'a:65536',
    '::1',
    '*.a',
    'http://a',
    'https:/a',
    'https://u:p@a',
    7,
  ].map((target) => [target, 'targets[0] must be host:port or an https URL']),
  [{ url: 'ftp://a' }, 'targets[0].url must be host:port'],
  [{ serverName: 'a' }, 'must have one of target, url and host'],
  [{ target: 'a', host: 'b' }, 'must have one of target, url and host'],
  [{ host: 'a', port: 1 }, 'port is not a known key. Write the target as host:port.'],
  [{ host: 'a', servername: 'b' }, 'Did you mean "serverName"?'],
  [{ host: 'a', serverName: '10.0.0.1' }, 'serverName must be a host name'],
])('the target %j is refused', (target, message) => {
  expect(() => withTargets([target])).toThrow(message);
});

test.each([
  ['missing.pem', 'which does not exist'],
  ['notes.txt', 'which holds no PEM certificate'],
  ['.', 'must be a readable PEM file'],
])('the CA file %s is refused', (name, message) => {
  const caFile = join(createFolder({ 'notes.txt': 'hello' }), name);
  expect(() => withTargets([{ target: 'a:1', caFile }])).toThrow(message);
});

test("the alerts' URL may come from a variable, and is never printed", () => {
  const alerts = { urlEnv: 'CHAT' };
  const { settings } = load({ alerts }, { CHAT: 'https://chat.test/s3cret' });
  expect(settings.alerts.url).toBe('https://chat.test/s3cret');
  expect(maskedAlertSettings(settings.alerts)).toMatchObject({ url: '***', remindEvery: '1d' });
  expect(() => load({ alerts })).toThrow('alerts.urlEnv names CHAT, which is not set');
  const unquoted = /must be a URL that starts with http:\/\/ or https:\/\/\.$/;
  expect(() => load({ alerts }, { CHAT: 'chat.test/s3cret' })).toThrow(unquoted);
  expect(() => load({ alerts: { url: 'chat.test/s3cret' } })).toThrow(unquoted);
});
