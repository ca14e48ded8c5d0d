import { expect, test } from 'vitest';
import { openDatabase } from '../../../src/platform/postgres/database.js';
import { createDatabase, onFinished } from '../../support/services.js';
import { log } from '../../support/state.js';

const PREPARE = { prepare: true };
const bytes = Buffer.from([0, 255]);
const echo = (sql) => sql.query('SELECT $1::bytea AS bytes', [bytes], PREPARE);

async function oneConnection() {
  const db = openDatabase(await createDatabase(), log, { connections: 1 });
  onFinished(() => db.close());
  return db;
}
const preparedIn = async (db) => (await db.query('SELECT FROM pg_prepared_statements')).length;

test('a statement is prepared once, and in a transaction only if that asks for it', async () => {
  const db = await oneConnection();
  expect(await db.transaction(echo)).toEqual([{ bytes }]);
  expect(await preparedIn(db)).toBe(0);
  expect([await echo(db), await echo(db)]).toEqual([[{ bytes }], [{ bytes }]]);
  expect(await preparedIn(db)).toBe(1);
});

test('a statement that failed is prepared once its table is there', async () => {
  const db = await oneConnection();
  const insert = () => db.query('INSERT INTO late VALUES ($1) RETURNING bytes', [bytes], PREPARE);
  await expect(insert()).rejects.toThrow('"late" does not exist');
  await db.query('CREATE TABLE late (bytes bytea)');
  expect(await insert()).toEqual([{ bytes }]);
  expect(await preparedIn(db)).toBe(1);
});

test('nothing more is prepared once a session has lost a statement, as behind a pooler', async () => {
  const db = await oneConnection();
  await echo(db);
  await db.query('DEALLOCATE ALL');
  expect([await echo(db), await echo(db)]).toEqual([[{ bytes }], [{ bytes }]]);
  expect(await preparedIn(db)).toBe(0);
});

test('a session on which another client has prepared the statement is no error', async () => {
  const [first, second] = [await oneConnection(), await oneConnection()];
  await echo(first);
  const [{ name }] = await first.query('SELECT name FROM pg_prepared_statements');
  await second.query(`PREPARE ${name} AS SELECT $1::bytea AS bytes`);
  expect(await echo(second)).toEqual([{ bytes }]);
});

test('a prepared transaction that meets a lost statement is rolled back and made again without', async () => {
  const db = await oneConnection();
  await db.query('CREATE TABLE counts (n int)');
  const count = () =>
    db.transaction(async (sql) => {
      await sql.query('INSERT INTO counts VALUES ($1)', [1]);
      await echo(sql);
    }, PREPARE);
  await count();
  expect(await preparedIn(db)).toBe(2);
  const [{ name }] = await db.query(
    `SELECT name FROM pg_prepared_statements WHERE statement LIKE 'SELECT%'`,
  );
  await db.query(`DEALLOCATE ${name}`);
  await count();
  expect(await db.query('SELECT FROM counts')).toHaveLength(2);
});
