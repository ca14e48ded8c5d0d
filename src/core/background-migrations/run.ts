import { pause } from '../../platform/deadline.js';
import { SECOND } from '../../platform/duration.js';
import type { Services } from '../../runtime/services.js';
import { migrateBatch, type DeliveryMigration } from './batch.js';
import { drainReplacedQueue } from './drain-replaced-queue.js';
import { rereadDeliveries } from './reread-deliveries.js';
import { sortForwards } from './sort-forwards.js';
import { listUnfinished, markDone, type MigrationName, type UnfinishedMigration } from './store.js';

export const MIGRATIONS_TASK = { name: 'background-migrations', title: 'A background migration' };

const RETRY_MS = 2 * SECOND;

type Run = (services: Services, signal: AbortSignal, owed: UnfinishedMigration) => Promise<void>;

const MIGRATIONS: Record<MigrationName, Run> = {
  'reread-deliveries': inBatches(rereadDeliveries),
  'sort-forwards': inBatches(sortForwards),
  async 'drain-replaced-queue'(services, signal, { name, ageMs }) {
    await drainReplacedQueue(services, signal, ageMs);
    await untilItWorks(services, signal, () => markDone(services.db, name));
  },
};

/**
 * Does to the data of earlier releases what SQL cannot, and resolves when nothing is left, or after
 * the signal. Any number of processes may run it. Once all is done, it is one query at each start.
 */
export async function runBackgroundMigrations(
  services: Services,
  signal: AbortSignal,
): Promise<void> {
  const unfinished = await untilItWorks(services, signal, () => listUnfinished(services.db));
  await Promise.all(
    (unfinished ?? [])
      // A newer version may have added one, in the moment before this process steps aside.
      .filter(({ name }) => Object.hasOwn(MIGRATIONS, name))
      .map(async (owed) => {
        await MIGRATIONS[owed.name](services, signal, owed);
        if (!signal.aborted)
          services.log.info({ migration: owed.name }, 'a background migration is done');
      }),
  );
}

function inBatches(migration: DeliveryMigration): Run {
  return async (services, signal) => {
    const failures = services.failures.counter(MIGRATIONS_TASK);
    while (!signal.aborted) {
      const startedMs = Date.now();
      const outcome = await failures.watch(migrateBatch(services, migration));
      if (outcome === 'done') return;
      // It takes at most half of the time, since new deliveries come first.
      await pause(outcome === 'more' ? Date.now() - startedMs : RETRY_MS, signal);
    }
  };
}

/** Undefined after the signal. */
async function untilItWorks<T>(
  { failures }: Services,
  signal: AbortSignal,
  work: () => Promise<T>,
) {
  const counter = failures.counter(MIGRATIONS_TASK);
  while (!signal.aborted) {
    const done = await counter.watch(work().then((result) => ({ result })));
    if (done) return done.result;
    await pause(RETRY_MS, signal);
  }
  return undefined;
}
