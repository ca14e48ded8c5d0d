import type { z } from 'zod';
import {
  age,
  count,
  duration,
  loopFields,
  section,
  windowFields,
} from '../../platform/settings/fields.js';

export const forwarderSettings = section({
  ...loopFields('1s'),
  ...windowFields('5m', '10s'),
  concurrency: count(8, { max: 100 }).describe('Posts at a time, per destination.'),
  timeout: duration('30s').describe('The deadline of each post.'),
  backoff: section({ initial: duration('1s'), max: duration('10m') }).describe(
    'The wait of a forward whose post failed. It doubles from initial to max.',
  ),
  giveUpAfter: age('3d').describe('A forward that still fails after this long is set aside.'),
  pollInterval: duration('250ms').describe('How often an idle forwarder looks for new rows.'),
});

export type ForwarderSettings = z.infer<typeof forwarderSettings>;
