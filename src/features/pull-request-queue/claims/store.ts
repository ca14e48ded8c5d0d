import {
  claimItem,
  type Claim,
  type ClaimItem,
  type ClaimRequest,
} from '../../../contracts/pull-request-queue.js';
import { pullRequestItem, type PullRequestItem } from '../../../contracts/pull-requests.js';
import { repositoryCondition } from '../../../core/state/tables/pull-requests.js';
import { claimStatement } from '../../../platform/postgres/claim.js';
import type { Sql } from '../../../platform/postgres/database.js';
import { itemColumns } from '../../../platform/postgres/list.js';
import { ago, backoffSql, fromNow } from '../../../platform/postgres/time.js';

// The bot's side of `github_pull_requests`. A token holds its row until the claim ends or another
// replaces it. The lease only decides when that may happen, so late work that nobody took over counts.

export type ClaimEnd = 'finish' | 'release';

/** Why a token does not hold a row. */
export type Refusal =
  { reason: 'no-row' | 'unclaimed' | 'other-claim' } | { reason: 'ended'; endedBy: ClaimEnd };

const ITEM = itemColumns(pullRequestItem);
// Compared as text, so that a token that is no UUID is merely a wrong one.
const HELD = 'id = $1 AND claim_token::text = $2';
const claimColumns = (leaseMs: string) =>
  itemColumns(claimItem, { leaseMs: `${leaseMs}::integer` });
const endClaim = (by: ClaimEnd) => `ended_claim_token = claim_token, ended_claim_by = '${by}',
  claim_token = NULL, lease_expires_at = NULL, claimed_as = NULL`;

const LAPSE_IS_COUNTED = 'coalesce(lapsed_at = lease_expires_at, false)';

/**
 * A lease that ran out is a failure, and its row goes behind those that wait, or one that kills the
 * bot would always come first. The token stays, and there is no backoff: the bot may only be slow.
 */
async function countLapsedLeases(sql: Sql): Promise<void> {
  await sql.query(
    `UPDATE github_pull_requests
     SET lapsed_at = lease_expires_at, claim_failures = claim_failures + 1, updated_at = now()
     WHERE id = ANY(ARRAY(
       SELECT id FROM github_pull_requests
       WHERE lease_expires_at <= now() AND NOT ${LAPSE_IS_COUNTED} AND processing_state <> 'PROCESSED'
       FOR NO KEY UPDATE SKIP LOCKED))`,
  );
}

/**
 * Leaves `updated_at` alone, so a row that is given back keeps its place in the queue. A row that was
 * set to PROCESSING by hand has no lease, and is given one that began at its `updated_at`.
 */
export async function claimPullRequests(
  sql: Sql,
  { limit, repository }: ClaimRequest,
  leaseMs: number,
): Promise<ClaimItem[]> {
  await countLapsedLeases(sql);
  const claim = claimStatement({
    table: 'github_pull_requests',
    due: `processing_state <> 'PROCESSED'
      AND CASE WHEN lease_expires_at IS NOT NULL THEN ${LAPSE_IS_COUNTED}
        WHEN processing_state = 'PROCESSING' THEN updated_at <= ${ago('$2::integer')}
        ELSE postponed_until IS NULL OR postponed_until <= now() END
      ${repository === undefined ? '' : `AND ${repositoryCondition(repository, '$3')}`}`,
    orderBy: 'updated_at, id',
    limit: '$1',
    lease: { column: 'lease_expires_at', ms: '$2::integer' },
    set: `processing_state = 'PROCESSING', claim_token = gen_random_uuid(), postponed_until = NULL,
      claimed_as = coalesce(nullif(processing_state, 'PROCESSING'), claimed_as, 'UPDATED')`,
    returning: '*',
  });
  return sql.query(
    `WITH claimed AS (${claim}) SELECT ${claimColumns('$2')} FROM claimed ORDER BY updated_at, id`,
    [limit, leaseMs, ...(repository === undefined ? [] : [repository])],
  );
}

export async function renewClaim(
  sql: Sql,
  { id, claimToken }: Claim,
  leaseMs: number,
): Promise<ClaimItem | undefined> {
  const [row] = await sql.query<ClaimItem>(
    `UPDATE github_pull_requests SET lease_expires_at = ${fromNow('$3::integer')}
     WHERE ${HELD} RETURNING ${claimColumns('$3')}`,
    [id, claimToken, leaseMs],
  );
  return row;
}

/** A row that was made to wait meanwhile stays waiting, at the place that the event gave it. */
export async function finishClaim(
  sql: Sql,
  { id, claimToken }: Claim,
): Promise<PullRequestItem | undefined> {
  const [row] = await sql.query<PullRequestItem>(
    `UPDATE github_pull_requests SET ${endClaim('finish')}, claim_failures = 0,
       processing_state = CASE processing_state WHEN 'PROCESSING' THEN 'PROCESSED'
         ELSE processing_state END,
       updated_at = CASE processing_state WHEN 'PROCESSING' THEN now() ELSE updated_at END
     WHERE ${HELD} RETURNING ${ITEM}`,
    [id, claimToken],
  );
  return row;
}

/**
 * Without `delayMs` the bot has failed, and the row sits out a backoff. An event does not cut that
 * short: a bot that labels a pull request and then fails would spin on its own events.
 */
export async function releaseClaim(
  sql: Sql,
  { id, claimToken, delayMs }: Claim & { delayMs?: number },
  backoff: { initial: number; max: number },
): Promise<PullRequestItem | undefined> {
  // A claim that lapsed and is then released has failed once.
  const failures = `claim_failures - ${LAPSE_IS_COUNTED}::integer + 1`;
  const waitMs = `coalesce($3, ${backoffSql({ initial: '$4', max: '$5' }, failures)})`;
  const [row] = await sql.query<PullRequestItem>(
    `UPDATE github_pull_requests SET ${endClaim('release')},
       processing_state = CASE processing_state WHEN 'PROCESSING' THEN claimed_as
         ELSE processing_state END,
       claim_failures = CASE WHEN $3::float8 IS NULL THEN ${failures} ELSE claim_failures END,
       postponed_until = ${fromNow(waitMs)}
     WHERE ${HELD} RETURNING ${ITEM}`,
    [id, claimToken, delayMs, backoff.initial, backoff.max],
  );
  return row;
}

export async function explainRefusal(sql: Sql, { id, claimToken }: Claim): Promise<Refusal> {
  const [row] = await sql.query<{ endedBy: ClaimEnd | null; claimed: boolean }>(
    `SELECT CASE WHEN ended_claim_token::text = $2 THEN ended_claim_by END AS "endedBy",
       claim_token IS NOT NULL AS claimed
     FROM github_pull_requests WHERE id = $1`,
    [id, claimToken],
  );
  if (row === undefined) return { reason: 'no-row' };
  if (row.endedBy !== null) return { reason: 'ended', endedBy: row.endedBy };
  return { reason: row.claimed ? 'other-claim' : 'unclaimed' };
}

/** Ends a backoff, but not a lease. */
export async function reRequestPullRequest(
  sql: Sql,
  id: string,
): Promise<PullRequestItem | undefined> {
  const [row] = await sql.query<PullRequestItem>(
    `UPDATE github_pull_requests SET processing_state = 'RE_REQUESTED', updated_at = now(),
       idle_retry_count = 0, postponed_until = NULL
     WHERE id = $1 RETURNING ${ITEM}`,
    [id],
  );
  return row;
}
