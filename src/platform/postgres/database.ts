import pg from 'pg';
import { SECOND } from '../duration.js';
import {
  ClassedError,
  classifyError,
  describeError,
  errorCode,
  isUntrustedCertificate,
} from '../errors.js';
import type { Logger } from '../log.js';
import { PREPARED_SETTINGS, statementName, withPrepared } from './prepared.js';
import { localSettings, runQuery, type Target } from './timeout.js';

/** What the store needs: the pool, or one transaction. */
export interface Sql {
  /** Runs one statement and returns its rows. `bigint` columns come back as strings. */
  query<Row = unknown>(
    text: string,
    values?: unknown[],
    options?: Pick<TransactionOptions, 'prepare' | 'byIndexOrder'>,
  ): Promise<Row[]>;
}

export interface Transaction extends Sql {
  /**
   * Turns each row into a result as it arrives. Large rows are then freed early, where a whole batch of
   * them would be copied by each garbage collection.
   */
  mapRows<Result>(text: string, values: unknown[], map: (row: never) => Result): Promise<Result[]>;
}

export interface TransactionOptions {
  /** For statements that run often and find their rows by key. In a transaction, it covers them all. */
  prepare?: boolean;
  /**
   * For the first rows of a queue. Statistics from when it was short, or none, make sorting all of it look as
   * cheap as reading its index in order.
   */
  byIndexOrder?: boolean;
  /** A longer wait for a lock is an error. */
  lockWaitMs?: number;
  /** Shortens the limit of each statement. */
  statementTimeoutMs?: number;
}

export interface Database extends Sql {
  /** Commits if `work` returns, and rolls back if it throws. */
  transaction<T>(work: (sql: Transaction) => Promise<T>, options?: TransactionOptions): Promise<T>;
  close(): Promise<void>;
}

export interface DatabaseOptions {
  connections?: number;
  connectTimeoutMs?: number;
  queryTimeoutMs?: number;
}

/** The server ends a statement before its client would give up, and open another connection. */
const SERVER_SHARE = 0.9;

/** Connects on first use. Every wait has a limit, so a hung server is an error and not a stall. */
export function openDatabase(url: string, log: Logger, options: DatabaseOptions = {}): Database {
  const { connections = 10, connectTimeoutMs = 5 * SECOND, queryTimeoutMs = 30 * SECOND } = options;
  const pool = new pg.Pool({
    connectionString: url,
    application_name: 'hookwarden',
    max: connections,
    connectionTimeoutMillis: connectTimeoutMs,
    query_timeout: queryTimeoutMs,
    idleTimeoutMillis: 60 * SECOND,
    keepAlive: true,
  });
  pool.on('error', (err) => log.debug({ err }, 'an idle PostgreSQL connection was lost'));
  // The pool listens to idle clients only. A busy one reports the same error through its query.
  pool.on('connect', (client) => client.on('error', () => undefined));

  // Compiling a statement with many subqueries takes far longer than running it.
  const limit = { statement_timeout: Math.ceil(queryTimeoutMs * SERVER_SHARE), jit: 'off' };
  const settingsOf = ({ prepare, byIndexOrder }: TransactionOptions) => ({
    ...limit,
    ...(prepare && PREPARED_SETTINGS),
    ...(byIndexOrder && { enable_sort: 'off' }),
  });
  const mayPrepare = <T>(
    options: TransactionOptions | undefined,
    run: (prepare: boolean) => Promise<T>,
  ) => (options?.prepare ? withPrepared(pool, sqlState, run) : run(false));
  const configOf = (text: string, values: unknown[] | undefined, prepare: boolean) => ({
    text,
    values,
    name: prepare ? statementName(text) : undefined,
  });
  const rowsOf = async <Row>(target: Target, config: pg.QueryConfig<unknown[]>) =>
    (await runQuery(target, config).catch(rethrowClassed)).rows as Row[];

  async function transact<T>(
    work: (sql: Transaction) => Promise<T>,
    {
      prepare = false,
      byIndexOrder,
      lockWaitMs,
      statementTimeoutMs = Infinity,
    }: TransactionOptions,
  ): Promise<T> {
    const client = await pool.connect().catch(rethrowClassed);
    const run = (text: string) => rowsOf({ client }, { text });
    const settings = localSettings({
      ...settingsOf({ prepare, byIndexOrder }),
      statement_timeout: Math.min(limit.statement_timeout, statementTimeoutMs),
      // A frozen process must not keep its row locks from the one that takes over.
      idle_in_transaction_session_timeout: '10s',
      ...(lockWaitMs !== undefined && { lock_timeout: lockWaitMs }),
    });
    let broken = false;
    try {
      await run(`BEGIN; ${settings}`);
      const result = await work({
        query: (text, values) => rowsOf({ client }, configOf(text, values, prepare)),
        mapRows: (text, values, map) => mapRows(client, configOf(text, values, prepare), map),
      });
      await run('COMMIT');
      return result;
    } catch (error) {
      broken = classifyError(error).errorClass === 'network';
      if (!broken) await run('ROLLBACK').catch(() => (broken = true));
      throw error;
    } finally {
      client.release(broken);
    }
  }

  return {
    query: (text, values, options) =>
      mayPrepare(options, (prepare) =>
        rowsOf(
          { pool, settings: localSettings(settingsOf({ ...options, prepare })) },
          configOf(text, values, prepare),
        ),
      ),
    transaction: (work, options) =>
      mayPrepare(options, (prepare) => transact(work, { ...options, prepare })),
    close: () => pool.end(),
  };
}

async function mapRows<Result>(
  client: pg.PoolClient,
  config: pg.QueryConfig<unknown[]>,
  map: (row: never) => Result,
): Promise<Result[]> {
  const results: Result[] = [];
  const thrown: unknown[] = [];
  await new Promise<void>((resolve, reject) => {
    const query = new pg.Query<Record<string, unknown>>(config, (error) =>
      error ? reject(error) : resolve(),
    );
    query.on('row', (row) => {
      try {
        results.push(map(row as never));
      } catch (error) {
        // Thrown from here, it would end the process.
        thrown.push(error);
      }
      // The driver keeps each row until the end.
      for (const column of Object.keys(row)) row[column] = null;
    });
    client.query(query);
  }).catch(rethrowClassed);
  if (thrown.length > 0) throw thrown[0];
  return results;
}

/** The SQLSTATE of an error that the server sent. */
export function sqlState(error: unknown): string | undefined {
  const original = error instanceof ClassedError ? error.cause : error;
  return original instanceof pg.DatabaseError ? original.code : undefined;
}

// Rollback, out of resources, lock timeout, shutdown or cancel, system error, read-only after a
// failover, and our own idle-transaction limit.
const TRANSIENT_STATES = /^(40|53|55P03|57|58|25006|25P03)/;

const TLS_ADVICE =
  "Unlike in psql, sslmode=require checks the server's certificate and name here, as verify-full does. " +
  "Add sslrootcert=FILE to DATABASE_URL, with your provider's CA, or uselibpqcompat=true to encrypt without that check";

export function rethrowClassed(cause: unknown): never {
  const state = sqlState(cause);
  if (isUntrustedCertificate(cause) || errorCode(cause) === 'ERR_TLS_CERT_ALTNAME_INVALID')
    throw new Error(`PostgreSQL: ${(cause as Error).message}. ${TLS_ADVICE}`, { cause });
  const message = `PostgreSQL: ${describeError(cause)}`;
  if (state === undefined) {
    // The driver gives its timeouts and lost connections no code. A missing socket file is a
    // server that is down. Any other code, such as a refused certificate, speaks for itself.
    const code = errorCode(cause);
    const lost = (code === undefined && !(cause instanceof TypeError)) || code === 'ENOENT';
    throw lost ? new ClassedError('network', message, { cause }) : new Error(message, { cause });
  }
  const errorClass = state.startsWith('08')
    ? 'network'
    : TRANSIENT_STATES.test(state)
      ? 'service'
      : 'unknown';
  throw new ClassedError(errorClass, message, { cause });
}
