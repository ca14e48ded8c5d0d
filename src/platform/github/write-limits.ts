import { describeDuration, SECOND } from '../duration.js';
import type { Sql } from '../postgres/database.js';
import { RateLimitedError } from './errors.js';
import type { GitHubSettings } from './settings.js';

/** A sweep leaves the rest to merges and to answers to events. */
const SWEEP_SHARE = 0.8;
/** GitHub counts a request when it arrives, which is a little after we count it. */
const SLACK_MS = 2 * SECOND;

/** Counts one write of the installation or token `name`, or throws how long it must wait. */
export async function countWrite(
  sql: Sql,
  name: string,
  limits: GitHubSettings['writeLimits'],
  isSweep = false,
): Promise<void> {
  if (limits.length === 0) return;
  const freeAt = `(SELECT max(w.sent_at[n] + ms * interval '1 ms') FROM unnest($2::int[], $3::float8[]) AS limits (n, ms))`;
  const [row] = await sql.query<{ isCounted: boolean; waitMs: number | null }>(
    `WITH counted AS (
       INSERT INTO github_writes AS w VALUES ($1, ARRAY[clock_timestamp()])
       ON CONFLICT (name) DO UPDATE SET sent_at = (ARRAY[clock_timestamp()] || w.sent_at)[1:$4]
       WHERE coalesce(${freeAt} <= clock_timestamp(), true) RETURNING 1)
     SELECT EXISTS (SELECT FROM counted) AS "isCounted",
       (SELECT ceil(1000 * date_part('epoch', ${freeAt} - now())) FROM github_writes w WHERE name = $1) AS "waitMs"`,
    [
      name,
      limits.map(({ writes }) => Math.ceil(writes * (isSweep ? SWEEP_SHARE : 1))),
      limits.map(({ per }) => per + Math.min(SLACK_MS, per / 10)),
      Math.max(...limits.map(({ writes }) => writes)),
    ],
    { prepare: true },
  );
  if (row?.isCounted) return;
  // If another process has just taken the last write, this statement does not see its time.
  const waitMs = Math.max(row?.waitMs ?? 0, 10);
  throw new RateLimitedError(
    `GitHub: ${name} has used up its writes, for ${describeDuration(waitMs)} more`,
    waitMs,
  );
}
