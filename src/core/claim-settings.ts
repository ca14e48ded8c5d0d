import type { z } from 'zod';
import { backoffRange, duration, section } from '../platform/settings/fields.js';

export const claimSettings = section({
  lease: duration('1h', { minMs: 100 }).describe(
    'How long a claim in the unnamed queue, or its renewal, keeps a pull request from other callers.',
  ),
  backoff: backoffRange('30s', '15m').describe(
    'The wait of a subject that a bot failed on, in either queue. It doubles from initial to max.',
  ),
});

declare module '../runtime/config.js' {
  interface FeatureSettings {
    claims: z.infer<typeof claimSettings>;
  }
}
