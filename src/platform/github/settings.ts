import { z } from 'zod';
import { count, duration, section } from '../settings/fields.js';

export const gitHubSettings = section({
  timeout: duration('15s').describe('The deadline of each request.'),
  reservePercent: count(50, { min: 0, max: 100 }).describe(
    'Repairs pause while less than this share of a quota remains.',
  ),
  writeLimits: z
    .array(
      z.strictObject({ writes: count(80, { max: 5000 }), per: duration('1m') }),
      'must be a list, such as [{ writes: 80, per: 1m }]',
    )
    .prefault([
      { writes: 80, per: '1m' },
      { writes: 500, per: '1h' },
    ])
    .describe(
      "How much the bots may write, for each installation and over all processes. These are GitHub's limits on creating content. `[]` is none.",
    ),
  pointsPerMinute: count(400, { min: 5 }).describe(
    "Per installation and process. GitHub's secondary limit is 900: a read is 1 point, and a write 5.",
  ),
});

export type GitHubSettings = z.infer<typeof gitHubSettings>;
