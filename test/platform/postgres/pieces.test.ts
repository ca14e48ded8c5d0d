import fc from 'fast-check';
import { expect, test } from 'vitest';
import { openDatabase } from '../../../src/platform/postgres/database.js';
import { Pieces } from '../../../src/platform/postgres/pieces.js';
import { createDatabase, onFinished } from '../../support/services.js';
import { log } from '../../support/state.js';

const ECHO = 'SELECT $1::text AS before, $2::bytea AS bytes, $3::text AS after';
const pieces = (...texts) => new Pieces(texts.map((text) => Buffer.from(text)));

async function oneConnection() {
  const db = openDatabase(await createDatabase(), log, { connections: 1 });
  onFinished(() => db.close());
  return db;
}
const preparedIn = async (db) => (await db.query('SELECT FROM pg_prepared_statements')).length;

test('any pieces arrive as one value, between any texts and nulls', async () => {
  const db = await oneConnection();
  const text = fc.option(fc.string({ unit: 'grapheme' }));
  const echoes = fc.asyncProperty(
    text,
    fc.array(fc.uint8Array().map((bytes) => Buffer.from(bytes))),
    text,
    async (before, buffers, after) => {
      const values = [before, new Pieces(buffers), after];
      const row = { before, bytes: Buffer.concat(buffers), after };
      expect(await db.query(ECHO, values)).toEqual([row]);
      expect(await db.transaction((sql) => sql.query(ECHO, values))).toEqual([row]);
    },
  );
  await fc.assert(echoes, { seed: 1, numRuns: 50 });
  expect(await preparedIn(db)).toBe(1);
});

test('statements can take turns on a connection', async () => {
  const db = await oneConnection();
  for (const call of ['length', 'md5', 'length', 'md5']) {
    const statement = `SELECT ${call}($1::bytea) AS value`;
    expect(await db.query(statement, [pieces('a', 'b')])).toEqual(
      await db.query(statement, [Buffer.from('ab')]),
    );
  }
});

test('a statement that failed works once its table is there', async () => {
  const db = await oneConnection();
  const insert = () => db.query('INSERT INTO late VALUES ($1) RETURNING bytes', [pieces('a')]);
  await expect(insert()).rejects.toThrow('"late" does not exist');
  await db.query('CREATE TABLE late (bytes bytea)');
  expect(await insert()).toEqual([{ bytes: Buffer.from('a') }]);
});

test('a server that forgets what was prepared, as a pooler may, is given nothing more to keep', async () => {
  const db = await oneConnection();
  const echo = async () => String((await db.query(ECHO, [null, pieces('a'), null]))[0].bytes);
  await echo();
  await db.query('DEALLOCATE ALL');
  expect([await echo(), await echo()]).toEqual(['a', 'a']);
  expect(await preparedIn(db)).toBe(0);
});
