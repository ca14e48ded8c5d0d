import fc from 'fast-check';
import { expect, it } from 'vitest';
import { decodeDelivery, encodeDelivery } from '../../../src/core/deliveries/messages.js';
import { payloadBytes } from '../../../src/core/deliveries/rules/delivery.js';
import { parseRelayLine } from '../../../src/features/intake/relay/relay-line.js';

const parse = (text) => parseRelayLine(Buffer.from(text), new Date(0));
const anyText = fc.string({ unit: 'binary' });
const anyObject = fc.dictionary(
  fc.oneof(anyText, fc.constant('payload')),
  fc.jsonValue({ stringUnit: 'binary' }),
);

it.each([
  ['{"id":7,"event":"push","payload":{}}', '7', '{}'],
  ['{"payload" : {"a":"}\\""} ,"id":"x","event":"push"}', 'x', '{"a":"}\\""}'],
  ['{"id":"x","event":"push","payload":"{\\"a\\":1}"}', 'x', '{"a":1}'],
  ['{"id":"x","event":"push","payload":1,"p\\u0061yload":{"last":1}}', 'x', '{"last":1}'],
])('reads the line %s', (line, id, body) => {
  expect(parse(line).delivery).toMatchObject({ id, body: Buffer.from(body) });
});

it.each([
  ['[]', null, 'an object'],
  ['{"event":"push","payload":{}}', null, 'id'],
  ['{"id":9007199254740993,"event":"push","payload":{}}', null, 'id'],
  ['{"id":"a b","event":"push","payload":{}}', 'a b', 'id'],
  ['{"id":"a","event":"a\\u0000","payload":{}}', 'a', 'event'],
  ['{"id":"a","event":"push","payload":[]}', 'a', 'payload'],
  ['{"id":"a","event":"push"}', 'a', 'payload'],
])('refuses the line %s', (line, id, words) => {
  expect(parse(line)).toMatchObject({ id, refusal: { message: expect.stringContaining(words) } });
});

it("keeps a relayed payload's bytes, whatever stands around it", () => {
  fc.assert(
    fc.property(anyObject, anyObject, fc.constantFrom('', ' ', '\t'), (payload, extra, indent) => {
      const json = JSON.stringify(payload, null, indent).replaceAll('\n', ' ');
      const line = `{"before":${JSON.stringify(extra)},"id":"a","payload":${indent}${json}${indent},"event":"e","after":[${JSON.stringify(extra)}]}`;
      expect(parse(line).delivery.body.toString()).toBe(json);
    }),
    { seed: 3, numRuns: 300 },
  );
});

it('answers any line, and throws for none', () => {
  const damaged = fc.tuple(fc.nat(50), fc.uint8Array({ maxLength: 3 })).map(([at, bytes]) => {
    const line = Buffer.from('{"id":"a","event":"e","payload":{"k":["v",{"n":1}]}}');
    return Buffer.concat([line.subarray(0, at), bytes, line.subarray(at + 1)]);
  });
  fc.assert(
    fc.property(damaged, (line) => {
      const { delivery, refusal } = parse(line);
      expect(refusal ?? JSON.parse(delivery.body.toString())).toBeTypeOf('object');
    }),
    { seed: 4, numRuns: 2000 },
  );
});

it('finds the payload in a form, however it was encoded and whatever other fields it has', () => {
  fc.assert(
    fc.property(anyText, anyText, fc.boolean(), (payload, other, plus) => {
      const escape = (text) =>
        plus ? encodeURIComponent(text).replaceAll('%20', '+') : encodeURIComponent(text);
      const form = Buffer.from(`x${escape(other)}=${escape(other)}&payload=${escape(payload)}&y`);
      expect(payloadBytes(form, 'form').toString()).toBe(payload);
    }),
    { seed: 5, numRuns: 300 },
  );
});

it('carries any body through the broker format unchanged', async () => {
  await fc.assert(
    fc.asyncProperty(
      fc.uint8Array(),
      fc.date({ min: new Date(0), max: new Date(4e12), noInvalidDate: true }),
      async (bytes, receivedAt) => {
        const headers = { 'x-github-hook-id': '1' };
        const delivery = {
          id: 'a',
          event: 'e',
          source: 'relay',
          encoding: 'form',
          headers,
          receivedAt,
          body: Buffer.from(bytes),
        };
        expect(await decodeDelivery(await encodeDelivery(delivery))).toEqual(delivery);
      },
    ),
    { seed: 6, numRuns: 50 },
  );
});

it('reads any form as URLSearchParams does', () => {
  const pieces = fc.constantFrom(
    ...'payload p%61y%6Coad Payload = & ? + % %2 %26 %C3%a9 %ff x'.split(' '),
  );
  fc.assert(
    fc.property(fc.array(pieces), (parts) => {
      const form = parts.join('');
      const expected = new URLSearchParams(form).get('payload');
      expect(payloadBytes(Buffer.from(form), 'form')).toEqual(
        expected === null ? undefined : Buffer.from(expected),
      );
    }),
    { seed: 7, numRuns: 3000 },
  );
});

it('passes on a payload with too many values unread, and refuses a line that has them elsewhere', () => {
  const read = (line) => parseRelayLine(Buffer.from(line), new Date(0), 20);
  const many = `{"a":[${'{},'.repeat(20)}not read]}`;
  expect(read(`{"payload":${many},"id":"a","event":"e"}`).delivery).toMatchObject({
    id: 'a',
    body: Buffer.from(many),
  });
  expect(read(`{"payload":{},"id":"a","event":"e","x":${many}}`).refusal.message).toContain(
    'over 20',
  );
});
