import type { StaleClaimsSteps } from '../activities/stale-claims.js';
import { loop } from './loop.js';

export const staleClaims = loop<StaleClaimsSteps>('stale-claims', async ({ steps }) => ({
  event: 'stale_claims',
  ...(await steps.requeueStaleClaims()),
  github_calls: 0,
}));
