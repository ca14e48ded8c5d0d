import fc from 'fast-check';
import { expect, test } from 'vitest';
import { describeDifferences } from '../../src/contracts/differences.js';

const effects = (more) => ({
  error: null,
  note: null,
  want: null,
  steps: [],
  requests: [],
  ...more,
});
const post = (body) => ({ requests: [{ method: 'POST', path: '/x', body }] });

test.each([
  [{ labels: ['a', 'b'] }, { labels: ['B', 'a', 'a'] }, []],
  [{}, { addLabels: [] }, []],
  [{}, { labels: [] }, ['labels: would have removed its own']],
  [{ labels: ['a'] }, { labels: ['area/docs'] }, ['labels: +area/docs -a']],
  [{ comments: { a: 'Hi' } }, { comments: { a: null } }, ['comments.a: "Hi" → "(removed)"']],
  [{ checks: { a: { title: 'T', conclusion: null } } }, { checks: { a: { title: 'T' } } }, []],
  [
    { comments: { a: `${'x'.repeat(99)}1` } },
    { comments: { a: `${'x'.repeat(99)}2` } },
    [`comments.a: "…${'x'.repeat(20)}1" → "…${'x'.repeat(20)}2"`],
  ],
  [{ merge: {} }, { merge: { method: 'merge' } }, []],
  [{ merge: {} }, { merge: { method: 'squash' } }, ['merge: merge → squash']],
  [{ merge: {} }, { state: 'closed' }, ['would have closed it', 'would not have merged']],
])('to want %j and then %j is %j', (before, after, changes) =>
  expect(describeDifferences(effects({ want: before }), effects({ want: after }))).toEqual(changes),
);

test.each([
  [post('1'), post('2'), ['POST /x: "1" → "2"']],
  [
    post('1'),
    { requests: [...post('1').requests, ...post('1').requests] },
    ['would have sent POST /x'],
  ],
  [{ error: 'Boom' }, { note: 'fine' }, ['would have succeeded']],
  [{ note: 'a' }, {}, ['note: "a" → none']],
])('%j and then %j is %j', (before, after, changes) =>
  expect(describeDifferences(effects(before), effects(after))).toEqual(changes),
);

test('two calls differ exactly if one of their parts does', () => {
  const word = fc.constantFrom('a', 'b');
  const want = fc.record(
    {
      labels: fc.subarray(['a', 'b']),
      comments: fc
        .dictionary(word, fc.option(word), { minKeys: 1 })
        .map((all) => Object.fromEntries(Object.entries(all).sort())),
      state: fc.constantFrom('open', 'closed'),
      merge: fc.constant({}),
    },
    { requiredKeys: [] },
  );
  const call = fc.record({ want, note: fc.option(word), steps: fc.subarray(['a', 'b']) });
  const pair = fc.tuple(call, call, fc.constantFrom('want', 'note', 'steps'));
  fc.assert(
    fc.property(pair, ([before, other, part]) => {
      const after = { ...before, [part]: other[part] };
      expect(describeDifferences(effects(before), effects(after)).length === 0).toBe(
        JSON.stringify(before) === JSON.stringify(after),
      );
    }),
    { seed: 1, numRuns: 500 },
  );
});
