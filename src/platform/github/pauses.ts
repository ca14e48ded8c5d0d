import { describeDuration } from '../duration.js';
import type { Sql } from '../postgres/database.js';
import { fromNow } from '../postgres/time.js';
import { RateLimitedError } from './errors.js';

// A rate limit that one process meets pauses the others too. `name` is that of an installation or a token.

export async function pauseRequests(sql: Sql, name: string, waitMs: number): Promise<void> {
  await sql.query(
    `INSERT INTO github_rate_limits AS l VALUES ($1, ${fromNow('$2::float8')})
     ON CONFLICT (name) DO UPDATE SET paused_until = greatest(l.paused_until, excluded.paused_until)`,
    [name, waitMs],
  );
}

export async function refuseIfPaused(sql: Sql, name: string): Promise<void> {
  const [paused] = await sql.query<{ waitMs: number }>(
    `SELECT ceil(1000 * date_part('epoch', paused_until - now())) AS "waitMs"
     FROM github_rate_limits WHERE name = $1 AND paused_until > now()`,
    [name],
    { prepare: true },
  );
  if (!paused) return;
  const { waitMs } = paused;
  throw new RateLimitedError(
    `GitHub: ${name} is rate-limited, for ${describeDuration(waitMs)} more`,
    waitMs,
  );
}
