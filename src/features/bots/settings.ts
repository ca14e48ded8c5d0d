import type { z } from 'zod';
import { DAY } from '../../platform/duration.js';
import {
  backoffRange,
  count,
  duration,
  loopFields,
  section,
} from '../../platform/settings/fields.js';

export const claimSettings = section({
  lease: duration('1h', { minMs: 100 }).describe(
    'How long a claim, or its renewal, keeps a pull request from other callers.',
  ),
  backoff: backoffRange('30s', '15m').describe(
    'The wait of a pull request that the bot failed on. It doubles from initial to max.',
  ),
});

export const idleSettings = section({
  ...loopFields('1h'),
  retriesPerCycle: count(1, { max: 500 }).describe('How many due pull requests a cycle takes.'),
  idleStep: duration('1d', { maxMs: 365 * DAY }).describe(
    'The first retry is due after this long, the second after twice as long, and so on.',
  ),
  maxRetries: count(10, { max: 1000 }).describe('A pull request with this many is given up.'),
});

declare module '../../runtime/config.js' {
  interface FeatureSettings {
    claims: z.infer<typeof claimSettings>;
  }
  interface WorkerSettings {
    'idle-pull-requests': z.infer<typeof idleSettings>;
  }
}
