import { expect, it } from 'vitest';
import { isRange, rangeMatcher } from '../../../src/platform/http/address.js';
import { senderAddress } from '../../../src/platform/http/sender-address.js';

it.each([
  ['::ffff:192.30.252.1', '', '192.30.252.1'],
  ['203.0.113.9', '192.30.252.1', '203.0.113.9'],
  ['10.0.0.1', '192.30.252.1', '192.30.252.1'],
  ['10.0.0.1', '192.30.252.1, 203.0.113.9, 10.0.0.2', '203.0.113.9'],
  ['::ffff:10.0.0.1', '[2a0a:a440::1]:443', '2a0a:a440::1'],
  ['10.0.0.1', '192.30.252.1:5000', '192.30.252.1'],
  ['10.0.0.1', 'unknown', '0.0.0.0'],
  ['10.0.0.1', '', '10.0.0.1'],
  [undefined, '', '0.0.0.0'],
])('takes the peer %s with X-Forwarded-For %j for %s', (peer, header, sender) => {
  const request = { socket: { remoteAddress: peer }, headers: { 'x-forwarded-for': header } };
  expect(senderAddress(request, rangeMatcher(['10.0.0.0/8']))).toBe(sender);
});

it.each([
  ['10.0.0.1', true],
  ['2a0a:a440::/29', true],
  ['10.0.0.0/33', false],
  ['10.0.0/8', false],
  ['fe80::1%eth0', false],
  [7, false],
])('says whether %j is a range', (range, valid) => expect(isRange(range)).toBe(valid));
