import fc from 'fast-check';
import { expect, it } from 'vitest';
import { runnerJobSnapshot } from '../../../../src/core/state/snapshots/runner-job.js';
import { backstopMs } from '../../../../src/features/runner-jobs/rules/clocks.js';
import { applyVerdict, jobVerdict } from '../../../../src/features/runner-jobs/rules/verdict.js';
import { jobSettings } from '../../../../src/features/runner-jobs/settings.js';
import { DAY, HOUR, MINUTE } from '../../../../src/platform/duration.js';

const policy = jobSettings.parse({});
const now = new Date('2026-06-01T00:00:00Z');
const ago = (ms) => new Date(now.getTime() - ms);
const job = (status, ageMs, more = {}) => ({
  id: '1',
  version: '',
  status,
  enqueued_at: ago(ageMs),
  check_count: 0,
  ...more,
});

function finding(said) {
  if (said === 'gone' || said === 'unverified') return { kind: said, reason: 'why' };
  const body = { id: 1, status: said, conclusion: said === 'completed' ? 'failure' : null };
  return { kind: 'found', job: runnerJobSnapshot(body, { receivedAt: now }) };
}

const COLUMNS = [
  job('queued', DAY - 1),
  job('queued', DAY),
  job('waiting', 35 * DAY - 1),
  job('waiting', 35 * DAY),
  job('running', 6 * DAY - 1),
  job('running', 6 * DAY),
];

it.each([
  ['completed', 'completed completed completed completed completed completed'],
  ['in_progress', 'running running running running left left'],
  ['queued', 'left stale approved approved second_look second_look'],
  ['requested', 'left stale approved approved second_look second_look'],
  ['pending', 'left stale left stale second_look second_look'],
  ['waiting', 'waiting waiting left stale left left'],
  ['gone', 'gone gone gone gone gone gone'],
  ['unverified', 'left stale left stale left stale'],
  ['some new word', 'left stale left stale left stale'],
])(
  'classifies %s, for queued, waiting and running before and at their backstops, as: %s',
  (said, verdicts) => {
    expect(COLUMNS.map((row) => jobVerdict(row, finding(said), policy, now)).join(' ')).toBe(
      verdicts,
    );
  },
);

it.each([
  [MINUTE - 1, 'second_look'],
  [MINUTE, 'requeued'],
])('classifies a running job that GitHub called queued %i ms ago as %s', (ms, verdict) => {
  expect(
    jobVerdict(job('running', HOUR, { suspected_at: ago(ms) }), finding('queued'), policy, now),
  ).toBe(verdict);
});

it('counts the 24 h from the approval', () => {
  const approved = (ms) => job('queued', 20 * DAY, { approved_at: ago(ms) });
  expect(
    [DAY - 1, DAY].map((ms) => jobVerdict(approved(ms), finding('queued'), policy, now)),
  ).toEqual(['left', 'stale']);
});

it('never ends a job in progress, never schedules a look-up past a backstop that is ahead, and frees every claim that ends', () => {
  const jobs = fc
    .tuple(
      fc.constantFrom('queued', 'waiting', 'running'),
      fc.integer({ min: 0, max: 40 * 24 * 12 }),
      fc.nat(40),
    )
    .map(([status, fives, check_count]) =>
      job(status, fives * 5 * MINUTE, { check_count, claim_token: 'held' }),
    );
  const words = fc.constantFrom(
    'completed',
    'in_progress',
    'queued',
    'waiting',
    'gone',
    'unverified',
  );
  fc.assert(
    fc.property(jobs, words, (before, said) => {
      const after = { ...before, ...applyVerdict(before, finding(said), policy, now).change.patch };
      expect(after.enqueued_at).toEqual(before.enqueued_at);
      if (said === 'in_progress') expect(after.status).toBe('running');
      if (after.status === 'completed') return void expect(after.claim_token).toBeNull();
      expect(after.next_check_at > now).toBe(true);
      const backstop = backstopMs(after, policy);
      if (backstop > now.getTime())
        expect(after.next_check_at.getTime()).toBeLessThanOrEqual(backstop);
    }),
    { seed: 8, numRuns: 3000 },
  );
});
