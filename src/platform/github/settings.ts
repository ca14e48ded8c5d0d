import type { z } from 'zod';
import { count, duration, section } from '../settings/fields.js';

export const gitHubSettings = section({
  timeout: duration('15s').describe('The deadline of each request.'),
  reservePercent: count(50, { min: 0, max: 100 }).describe(
    'Repairs pause while less than this share of a quota remains.',
  ),
  pointsPerMinute: count(400, { min: 5 }).describe(
    "Per installation and process. GitHub's secondary limit is 900: a read is 1 point, and a write 5.",
  ),
});

export type GitHubSettings = z.infer<typeof gitHubSettings>;
