import { expect, test } from 'vitest';
import { proxyFor } from '../../../src/platform/http/proxy-rules.js';

test.each([
  ['https://api.github.com', '', 's'],
  ['http://bot.test', '', 'p'],
  ['http://localhost:1', '', undefined],
  ['http://bot.localhost', '', undefined],
  ['https://127.9.9.9', '', undefined],
  ['http://[::1]:3000', '', undefined],
  ['https://a.corp.test', 'x, CORP.test', undefined],
  ['https://corp.test.', '.corp.test', undefined],
  ['https://a.corp.test', '*.corp.test', undefined],
  ['https://mycorp.test', 'corp.test', 's'],
  ['https://corp.test', 'corp.test:443', undefined],
  ['https://corp.test:8443', 'corp.test:443', 's'],
  ['http://10.1.2.3', '10.0.0.0/8', undefined],
  ['http://11.1.2.3', '10.0.0.0/8,10.0.0.0/x,,', 'p'],
  ['http://[fd00::1]', 'fd00::/8', undefined],
  ['http://[fd00::1]:81', '[fd00::1]:81', undefined],
  ['https://anything.test', '*', undefined],
])('%s with no_proxy=%j goes through %s', (url, noProxy, proxy) => {
  expect(proxyFor(new URL(url), { https: 's', http: 'p', noProxy })).toBe(proxy);
});
