import { createHmac } from 'node:crypto';
import { expect, it } from 'vitest';
import {
  isSignedBy,
  parseSignature,
  sign,
} from '../../../../src/core/deliveries/rules/signature.js';

const body = Buffer.from('Hello, World!');

it("gives the signature of GitHub's documented example", () => {
  expect(sign("It's a Secret to Everybody", body)).toBe(
    'sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17',
  );
});

it('checks bytes, not text, against each secret', () => {
  const bytes = Buffer.from([0xff, 0xfe]);
  const claimed = createHmac('sha256', 'old').update(bytes).digest();
  expect(isSignedBy(['new', 'old'], bytes, claimed)).toBe(true);
  expect(isSignedBy(['new'], bytes, claimed)).toBe(false);
  expect(isSignedBy(['old'], Buffer.from([0xfe, 0xff]), claimed)).toBe(false);
});

it.each([
  '',
  'sha256=',
  `sha1=${'a'.repeat(40)}`,
  `sha256=${'a'.repeat(65)}`,
  `sha256=${'g'.repeat(64)}`,
])('does not take %j for a signature', (header) => expect(parseSignature(header)).toBeUndefined());
