import { expect, it } from 'vitest';
import { loopInputProblem, workflowType } from '../../../src/runtime/loops/contract.js';
import { closeMarginMs } from '../../../src/runtime/windows/window.js';

it.each([
  [undefined],
  [null],
  [{}],
  [{ once: false }],
  [{ once: true, window: '30s' }],
  [{ repository: 'acme/api' }],
])('takes the input %j', (input) => expect(loopInputProblem(input)).toBeUndefined());

it.each([
  ['once', 'an object'],
  [[], 'an object'],
  [{ once: 'yes' }, 'true or false'],
  [{ once: true, window: 30 }, 'a duration'],
  [{ once: true, window: '0s' }, 'a duration'],
  [{ once: true, runId: 'mine' }, 'UUID'],
  [{ window: '30s' }, '"once": true'],
  [{ toString: 1 }, 'unknown key'],
  [{ memory: 1 }, 'left out'],
])('refuses the input %j', (input, words) => expect(loopInputProblem(input)).toContain(words));

it('names a workflow type in camelCase', () => {
  expect(workflowType('idle-pull-requests')).toBe('idlePullRequests');
});

it.each([
  [300_000, 5000],
  [50_000, 5000],
  [2000, 200],
])('gives a window of %i ms a closing margin of %i ms', (windowMs, marginMs) => {
  expect(closeMarginMs(windowMs, 5000)).toBe(marginMs);
});
