import { z } from 'zod';
import { count, loopFields, section, windowFields } from '../../platform/settings/fields.js';
import { WEEKDAYS } from './peak-hours.js';

export const MAX_UNFINISHED_ATTEMPTS = 3;

const CLOCK_RULE = 'must be a time of day in UTC, such as "04:00"';
const clock = (fallback: string) =>
  z
    .string(CLOCK_RULE)
    .regex(/^(([01]?\d|2[0-3]):[0-5]\d|24:00)$/, CLOCK_RULE)
    .overwrite((time) => time.padStart(5, '0'))
    .default(fallback);

export const serviceSettings = section({
  ...loopFields('1s'),
  ...windowFields('5m', '15m'),
  maxUnfinishedAttempts: count(MAX_UNFINISHED_ATTEMPTS, { max: 100 }).describe(
    'A delivery becomes dead once this many attempts at it have crashed or timed out.',
  ),
  peakHours: section({
    days: z.array(z.enum(WEEKDAYS), 'must be a list of weekdays').default(['monday', 'tuesday']),
    from: clock('00:00'),
    to: clock('04:00'),
    factor: count(2, { max: 10 }),
  })
    .refine(({ from, to }) => from < to, 'must have `from` before `to`')
    .describe('A cycle that starts in these hours has a window `factor` times as long.'),
});
