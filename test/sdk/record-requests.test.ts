import { expect, test } from 'vitest';
import { trackSteps } from '../../src/sdk/record-requests.js';

test('a step inside another is told from one beside it, also before tracking has begun', async () => {
  const steps = trackSteps();
  const inner = [];
  const step = (key, work = () => Promise.resolve()) =>
    steps.run(work, () => Promise.resolve(inner.push(key)));
  for (let round = 0; round < 2; round++) {
    await Promise.all([step('left'), step('right')]);
    await step('outer', () => Promise.resolve().then(() => step('inner')));
  }
  expect(inner).toEqual(['inner', 'inner']);
});
