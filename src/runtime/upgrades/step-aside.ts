import { pause, withDeadline } from '../../platform/deadline.js';
import { SECOND } from '../../platform/duration.js';
import type { Logger } from '../../platform/log.js';
import type { Sql } from '../../platform/postgres/database.js';
import { readSchema } from '../../platform/postgres/migrate.js';

const POLL_MS = 2 * SECOND;

/** Says so if a newer version has migrated the database. Undefined if PostgreSQL is down. */
export function readNewerSchema(db: Sql): Promise<string | null | undefined> {
  return withDeadline(readSchema(db), POLL_MS, 'PostgreSQL').then(
    ({ newer }) => newer,
    () => undefined,
  );
}

/**
 * Runs `work` until the signal, except while the schema is newer than this code. Then the process
 * steps aside: it hands its steps over, as at a shutdown, and ends no workflow.
 */
export async function whileSchemaFits(
  { db, log }: { db: Sql; log: Logger },
  signal: AbortSignal,
  work: (until: AbortSignal) => Promise<void>,
): Promise<void> {
  async function waitUntil(wanted: 'newer' | 'fitting', until: AbortSignal) {
    for (;;) {
      await pause(POLL_MS, until);
      if (until.aborted) return;
      const newer = await readNewerSchema(db);
      if (wanted === 'fitting' && newer === null) return;
      if (wanted === 'newer' && newer) {
        log.warn(`This process steps aside, and leaves the loops to newer workers. ${newer}`);
        return;
      }
    }
  }

  while (!signal.aborted) {
    const aside = new AbortController();
    const until = AbortSignal.any([signal, aside.signal]);
    void waitUntil('newer', until).then(() => aside.abort());
    await work(until).finally(() => aside.abort());
    await waitUntil('fitting', signal);
  }
}
