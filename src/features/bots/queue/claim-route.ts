import { z } from 'zod';
import { UnusablePayload } from '../../../core/state/snapshots/fields.js';
import { describeError } from '../../../platform/errors.js';
import { isRefusal, RateLimitedError } from '../../../platform/github/errors.js';
import type { Api } from '../../../platform/http/api.js';
import { Problem } from '../../../platform/http/problem.js';
import { githubId } from '../../../platform/http/schemas.js';
import type { Database } from '../../../platform/postgres/database.js';
import { byName } from '../registry/routes.js';
import { findLeased, type Held, type LeasedRow } from './store/claims.js';
import { noteRequest, postponeSweep } from './store/leases.js';

export const CLAIM_PATH = '/bots/:name/claims/:id';

const params = byName.extend({ id: githubId });

function refuse({ id }: Held): never {
  throw new Problem(
    409,
    `The token does not hold the subject ${id}: it is wrong, its lease ran out, or the claim has ended. Stop work on it, and claim again.`,
  );
}

/** Adds a route for a claim. `act` gives nothing if the token holds nothing. */
export function onClaim<Body extends { claimToken: string }, Answer extends object>(
  api: Api,
  action: string,
  summary: string,
  [body, answer]: [z.ZodType<Body>, z.ZodType<Answer>],
  act: (held: Held, body: Body) => Promise<Answer | false | undefined>,
): void {
  const schema = {
    summary,
    params,
    body: body as z.ZodType,
    response: { 200: answer as z.ZodType },
  };
  api.post(`${CLAIM_PATH}/${action}`, { schema }, async (request) => {
    const given = request.body as Body;
    const held = { ...request.params, claimToken: given.claimToken };
    return (await act(held, given)) || refuse(held);
  });
}

/** For work that asks GitHub. It gives nothing unless the lease still runs. A rate limit makes the call come back after it. */
export async function whileLeased<Answer>(
  db: Database,
  held: Held,
  work: (row: LeasedRow) => Promise<Answer>,
) {
  const row = await findLeased(db, held);
  try {
    return row && (await work(row));
  } catch (error) {
    if (!(error instanceof RateLimitedError)) throw error;
    await noteRequest(db, held, { limitedMs: error.retryAfterMs });
    if (!row?.isFresh) await postponeSweep(db, held, error.retryAfterMs);
    throw new Problem(429, `${error.message}. The call is repeated then.`, error.retryAfterMs);
  }
}

/** A refusal of GitHub's is no fault of the request, and must not pass for a lost lease. */
export const explaining =
  (fix: string) =>
  (error: unknown): never => {
    if (!isRefusal(error) && !(error instanceof UnusablePayload)) throw error;
    throw new Problem(424, `${describeError(error)}. ${fix}`);
  };

export const UNKNOWN_REPOSITORY =
  "The subject's repository is not known. Any event from it fixes that.";
