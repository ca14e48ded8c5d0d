import { z } from 'zod';

export const MAX_CLAIM_LIMIT = 100;

const TOKEN_RULE = 'must be the `claimToken` that the claim gave';
export const withToken = z.strictObject(
  { claimToken: z.string(TOKEN_RULE).min(1, TOKEN_RULE) },
  {
    error: ({ code }) => (code === 'invalid_type' ? 'must be JSON with a `claimToken`' : undefined),
  },
);
