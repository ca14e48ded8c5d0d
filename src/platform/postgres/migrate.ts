import { readdirSync } from 'node:fs';
import pg from 'pg';
import { SECOND } from '../duration.js';
import { ClassedError } from '../errors.js';
import type { Logger } from '../log.js';
import { packagePath } from '../package.js';
import { rethrowClassed, sqlState, type Sql } from './database.js';

const DIRECTORY = packagePath('migrations');
const KNOWN = readdirSync(DIRECTORY)
  .filter((file) => file.endsWith('.sql'))
  .map((file) => file.slice(0, -'.sql'.length));

async function appliedMigrations(sql: Sql): Promise<string[]> {
  try {
    const rows = await sql.query<{ name: string }>('SELECT name FROM hookwarden_migrations');
    return rows.map(({ name }) => name);
  } catch (error) {
    if (sqlState(error) === '42P01') return [];
    throw error;
  }
}

export interface Schema {
  /** The migrations that the database lacks. */
  pending: string[];
  /** Set if the database has one that this code does not know. It names the fix. */
  newer: string | null;
}

export async function readSchema(sql: Sql): Promise<Schema> {
  const applied = await appliedMigrations(sql);
  const unknown = applied.filter((name) => !KNOWN.includes(name));
  return {
    pending: KNOWN.filter((name) => !applied.includes(name)),
    newer:
      unknown.length === 0
        ? null
        : `A newer version has migrated the database: it has the migration ${unknown.join(', ')}. Upgrade Hookwarden.`,
  };
}

/** The migrations that the database lacks. Throws if it has one that this code does not know. */
export async function pendingMigrations(sql: Sql): Promise<string[]> {
  const { pending, newer } = await readSchema(sql);
  if (newer !== null) throw new ClassedError('permanent', newer);
  return pending;
}

/** Applies what is pending in one transaction, and returns its names. A lock serialises processes. */
export async function migrate(url: string, log: Logger): Promise<string[]> {
  const client = new pg.Client({
    connectionString: url,
    connectionTimeoutMillis: 5 * SECOND,
    keepAlive: true,
  });
  client.on('error', () => undefined);
  await client.connect().catch(rethrowClassed);
  try {
    const sql = {
      query: async <Row>(text: string) =>
        (await client.query(text).catch(rethrowClassed)).rows as Row[],
    };
    if ((await pendingMigrations(sql)).length === 0) return [];
    const schemas = await chooseSchemas(sql);
    const { runner } = await import('node-pg-migrate');
    const applied = await runner({
      dbClient: client,
      ...schemas,
      dir: DIRECTORY,
      direction: 'up',
      migrationsTable: 'hookwarden_migrations',
      advisoryLockMode: 'wait',
      singleTransaction: true,
      log: (message) => log.debug(message),
    }).catch(rethrowMigrationError);
    return applied.map(({ name }) => name);
  } finally {
    await client.end();
  }
}

/** A new install goes where the role's `search_path` puts a table. One that exists stays where it is. */
async function chooseSchemas(sql: Sql): Promise<{ schema?: string; migrationsSchema: string }> {
  const schemaOf = (table: string) => `coalesce((SELECT nspname FROM pg_namespace
    WHERE oid = (SELECT relnamespace FROM pg_class WHERE oid = to_regclass('${table}'))), current_schema())`;
  const [found] = await sql.query<Record<'current' | 'tables' | 'log', string | null>>(
    `SELECT current_schema() AS current, ${schemaOf('github_deliveries')} AS tables,
       ${schemaOf('hookwarden_migrations')} AS log`,
  );
  if (!found?.tables || !found.log)
    throw new Error(`No schema of the role's search_path exists. ${SCHEMA_ADVICE}.`);
  return {
    migrationsSchema: found.log,
    ...(found.tables !== found.current && { schema: found.tables }),
  };
}

const SCHEMA_ADVICE =
  'Give the role a schema of its own name, with CREATE SCHEMA AUTHORIZATION, or CREATE on the first schema of its search_path';

/** The runner wraps a refused `CREATE TABLE` in a plain error, which must not pass for an outage. */
function rethrowMigrationError(cause: unknown): never {
  if (sqlState(cause) !== undefined) rethrowClassed(cause);
  const [summary] = (cause instanceof Error ? cause.message : String(cause)).split('\n');
  // PostgreSQL's code for it is lost in that wrapping.
  throw new Error(
    summary?.includes('permission denied for schema') ? `${summary}. ${SCHEMA_ADVICE}` : summary,
  );
}
