import type { z } from 'zod';
import { DAY } from '../../platform/duration.js';
import { count, duration, loopFields, section } from '../../platform/settings/fields.js';

export const idleSettings = section({
  ...loopFields('1h'),
  retriesPerCycle: count(1, { max: 500 }).describe('How many due pull requests a cycle takes.'),
  idleStep: duration('1d', { maxMs: 365 * DAY }).describe(
    'The first retry is due after this long, the second after twice as long, and so on.',
  ),
  maxRetries: count(10, { max: 1000 }).describe('A pull request with this many is given up.'),
});

declare module '../../runtime/config.js' {
  interface WorkerSettings {
    'idle-pull-requests': z.infer<typeof idleSettings>;
  }
}
