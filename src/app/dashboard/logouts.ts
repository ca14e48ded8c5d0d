import type { HealthParts } from '../../core/feature.js';
import { pause } from '../../platform/deadline.js';
import { SESSION_MS, type Logouts } from '../../platform/pages/session.js';
import { listen } from '../../platform/postgres/listen.js';
import { ago } from '../../platform/postgres/time.js';
const CHANNEL = 'hookwarden_logouts';
/** A page waits no longer for PostgreSQL, since it must open in an outage too. */
const MAX_WAIT_MS = 250;

/** Each server keeps the list in memory as well, and stores its own part once PostgreSQL is back. */
export function followLogouts({ db, config }: HealthParts, signal: AbortSignal): Logouts {
  const endedAtMs = new Map<string, number>();
  const unstored = new Set<string>();
  let reading: Promise<unknown> | undefined;

  async function exchange(): Promise<void> {
    const own = [...unstored];
    if (own.length > 0)
      await db.query(
        `WITH expired AS (DELETE FROM dashboard_logouts WHERE ended_at < ${ago(String(SESSION_MS))}),
         added AS (INSERT INTO dashboard_logouts SELECT unnest($1::text[]) ON CONFLICT DO NOTHING)
         SELECT pg_notify('${CHANNEL}', '')`,
        [own],
      );
    for (const id of own) unstored.delete(id);
    const rows = await db.query<{ id: string; at: Date }>(
      'SELECT session_id AS id, ended_at AS at FROM dashboard_logouts',
    );
    for (const { id, at } of rows) endedAtMs.set(id, at.getTime());
    for (const [id, atMs] of endedAtMs) if (Date.now() - atMs > SESSION_MS) endedAtMs.delete(id);
  }

  const exchangeOrNot = () => exchange().catch(() => undefined);
  if (config.env.DATABASE_URL !== undefined)
    void listen(config.env.DATABASE_URL, CHANNEL, signal, () => void exchangeOrNot());

  return {
    has: (id) => endedAtMs.has(id),
    refresh: () =>
      Promise.race([
        (reading ??= exchangeOrNot().finally(() => (reading = undefined))),
        pause(MAX_WAIT_MS),
      ]),
    add(id) {
      endedAtMs.set(id, Date.now());
      unstored.add(id);
      return Promise.race([exchangeOrNot(), pause(4 * MAX_WAIT_MS)]);
    },
  };
}
