import { SECOND } from '../../platform/duration.js';
import { classifyError, describeError, isOutage } from '../../platform/errors.js';
import { sqlState, type Sql, type Transaction } from '../../platform/postgres/database.js';
import type { Services } from '../../runtime/services.js';
import { readDelivery, type Reading } from '../state/snapshots/read-delivery.js';
import {
  countSkipped,
  lockMigration,
  markDone,
  takeDeliveries,
  type MigrationName,
} from './store.js';

/** A migration that reads the stored bodies of the deliveries on its list in `deliveries_to_migrate`. */
export interface DeliveryMigration {
  name: MigrationName;
  /** Gets them in arrival order. */
  migrate(sql: Sql, readings: Reading[]): Promise<void>;
  /** Makes up for a delivery that `migrate` has failed on. */
  whenSkipped?(sql: Sql, id: string): Promise<void>;
}

const BATCH = { rows: 100, bytes: 2 * 1024 * 1024 };
/** A lock is given up first, so that waiting for one is not taken for a row that is too slow. */
const LIMITS = { lockWaitMs: SECOND / 2, statementTimeoutMs: 10 * SECOND };
// A bad value, a broken constraint, a size limit, an exception from someone's trigger, and a timeout.
const ROW_ERROR = /^(22|23|54|P0|57014)/;

/** Migrates one batch. A delivery that fails is skipped. An outage throws, and leaves the batch on the list. */
export function migrateBatch(
  { db, log, config }: Pick<Services, 'db' | 'log' | 'config'>,
  migration: DeliveryMigration,
): Promise<'more' | 'done' | 'busy'> {
  const { name } = migration;
  const maxValues = config.settings.intake.maxBodyValues;

  /** Halves a batch that fails, to find the cause. */
  async function settle(sql: Transaction, ids: string[]): Promise<void> {
    const err = await attempt(sql, async () =>
      migration.migrate(sql, await readDeliveries(sql, ids, maxValues)),
    );
    if (err === undefined) return;
    const [id] = ids;
    if (id === undefined || ids.length > 1) {
      const middle = Math.ceil(ids.length / 2);
      await settle(sql, ids.slice(0, middle));
      return settle(sql, ids.slice(middle));
    }
    await attempt(sql, async () => migration.whenSkipped?.(sql, id));
    await countSkipped(sql, name);
    // PostgreSQL's own message may quote the payload.
    const state = sqlState(err);
    const reason = state ? `PostgreSQL refused it with SQLSTATE ${state}` : describeError(err);
    log.warn(
      { migration: name, delivery_id: id, reason },
      'a background migration skips a delivery',
    );
  }

  return db.transaction(async (sql) => {
    if (!(await lockMigration(sql, name))) return 'busy';
    const ids = await takeDeliveries(sql, name, BATCH);
    await (ids.length > 0 ? settle(sql, ids) : markDone(sql, name));
    return ids.length > 0 ? 'more' : 'done';
  }, LIMITS);
}

/** Undoes the work and returns its error, if a row can be the cause. Any other error is thrown. */
async function attempt(sql: Sql, work: () => Promise<void>): Promise<unknown> {
  await sql.query('SAVEPOINT attempt');
  let failure: unknown;
  try {
    await work();
  } catch (error) {
    const state = sqlState(error);
    if (state ? !ROW_ERROR.test(state) : isOutage(classifyError(error).errorClass)) throw error;
    await sql.query('ROLLBACK TO SAVEPOINT attempt');
    failure = error;
  }
  await sql.query('RELEASE SAVEPOINT attempt');
  return failure;
}

function readDeliveries(sql: Transaction, ids: string[], maxValues: number): Promise<Reading[]> {
  return sql.mapRows(
    `SELECT id, event, encoding, received_at AS "receivedAt", body FROM github_deliveries
     WHERE id = ANY(ARRAY(SELECT unnest($1::text[]))) ORDER BY sequence`,
    [ids],
    (row) => readDelivery(row, { maxValues }),
  );
}
