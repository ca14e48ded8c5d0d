import fc from 'fast-check';
import { expect, it } from 'vitest';
import { UsageError } from '../../../src/platform/errors.js';
import { parseDotenv } from '../../../src/platform/settings/dotenv.js';

it.each([
  ['A=b', 'b'],
  ['  export A = b  ', 'b'],
  ['A=b#c', 'b#c'],
  ['A=b # why', 'b'],
  ['A= # nothing', ''],
  ['A="b # c" # why', 'b # c'],
  [`A='$b\\n"'`, '$b\\n"'],
  ['A="one\\ntwo \\"2\\" \\d"', 'one\ntwo "2" \\d'],
  ['A="one\ntwo"', 'one\ntwo'],
  ['A=\nB=c', ''],
  ['# A=x\n\nA=a\nA=b=c', 'b=c'],
])('reads %j as %j', (text, value) => expect(parseDotenv(text, '.env').get('A').value).toBe(value));

it.each([
  ['A="x\ny"\n\nB: c', '.env:4: expected NAME=value'],
  ['\nA="open', '.env:2: the quotes around A'],
  ['A=“curly”', '.env:1: the quotes around A'],
])('refuses %j', (text, message) => expect(() => parseDotenv(text, '.env')).toThrow(message));

it('ends on any text, with variables or a message that has a line', () => {
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(...'A="\'#\\ \n', 'export ', 'B=') }), (text) => {
      try {
        return parseDotenv(text, 'f') instanceof Map;
      } catch (error) {
        return error instanceof UsageError && /^f:\d+: /.test(error.message);
      }
    }),
    { seed: 7, numRuns: 3000 },
  );
});
