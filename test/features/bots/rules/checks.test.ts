import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readWakeAt } from '../../../../src/contracts/wake-at.js';
import { standingChecks } from '../../../../src/features/bots/subjects/rules/checks.js';

const RESULTS = { F: 'failure', P: 'success', S: 'skipped', R: null };

/** From words like `a1.2:FP`: the workflow a, its run 1, attempt 2, and the results of its jobs named `test`. */
function commitOf(text) {
  const commit = { checks: [], jobs: [], attempts: [] };
  for (const [index, word] of text.split(' ').entries()) {
    const [, series, runId, attempt, results] = /^(\w)(\d+)\.(\d+):(.*)$/.exec(word);
    const place = { runId, attempt: Number(attempt) };
    commit.attempts.push({
      ...place,
      suiteId: runId,
      series,
      startedAt: new Date(index * 1000).toISOString(),
    });
    for (const letter of results) {
      const id = String(
        commit.jobs.push({ ...place, id: String(commit.jobs.length + 1), name: 'test' }),
      );
      // A dash is a job whose check run has not arrived.
      if (letter !== '-')
        commit.checks.push({
          id,
          kind: 'check_run',
          name: 'test',
          app: 'github-actions',
          suiteId: runId,
          conclusion: RESULTS[letter],
        });
    }
  }
  return commit;
}
const lettersOf = ({ checks }) =>
  checks
    .map(({ conclusion }) => Object.keys(RESULTS).find((it) => RESULTS[it] === conclusion))
    .join('');

test.each([
  ['a1.1:FP', 'FP'],
  ['a1.1:F a1.2:P', 'P'],
  ['a1.1:F a1.2:R', 'R'],
  ['a1.1:P a1.2:F', 'F'],
  ['a1.1:F a2.1:P', 'P'],
  ['a1.1:F b2.1:P', 'FP'],
  ['a1.1:F a1.2:S', 'FS'],
  ['a1.1:R a2.1:S', 'RS'],
  ['a1.1:P a2.1:S', 'S'],
  ['a1.1:F a1.2:S a1.3:P', 'P'],
  ['a1.1:FP a1.2:P', 'FPP'],
  ['a1.1:F- a1.2:P', 'FP'],
  ['a1.1:F a1.2:P-', 'FP'],
  ['a1.1:FP a1.2:SP', 'FSP'],
  ['a1.1:FS a1.2:PS', 'PS'],
  ['a1.1:F a2.1:P a1.2:F', 'F'],
  ['a2.1:P a1.1:F', 'P'],
])('of %s, %s stand', (text, standing) => {
  const result = standingChecks(commitOf(text));
  expect([lettersOf(result), result.isInDoubt]).toEqual([standing, false]);
});

test('no order matters, some check stands, and the last attempt is never hidden', () => {
  const attempts = fc.array(fc.tuple(fc.boolean(), fc.stringMatching(/^[FPSR]{1,3}$/)), {
    minLength: 1,
    maxLength: 5,
  });
  fc.assert(
    fc.property(attempts, (all) => {
      let [run, attempt] = [1, 0];
      const words = all.map(([isNewRun, results]) => {
        [run, attempt] = isNewRun ? [run + 1, 1] : [run, attempt + 1];
        return `a${run}.${attempt}:${results}`;
      });
      const commit = commitOf(words.join(' '));
      const reversed = Object.fromEntries(
        Object.entries(commit).map(([key, rows]) => [key, rows.toReversed()]),
      );
      expect(standingChecks(reversed)).toEqual(standingChecks(commit));
      expect(lettersOf(standingChecks(commit)).endsWith(all.at(-1)[1])).toBe(true);
      // Knowing less hides nothing.
      expect(standingChecks({ ...commit, jobs: [], attempts: [] }).checks).toHaveLength(
        commit.checks.length,
      );
    }),
    { seed: 1 },
  );
});

test.each([
  [new Date('2027-01-01'), true],
  ['2027-01-01T10:00:00Z', true],
  [Date.UTC(2027, 0), true],
  ...[60_000, 1_800_000_000, '45', '2045', '10m', true, {}, [], NaN, new Date(NaN), 1e18].map(
    (it) => [it, false],
  ),
])('that %j is a time is %s', (given, isTime) => {
  expect(readWakeAt(given) !== undefined).toBe(isTime);
});
