import { expect, test } from 'vitest';
import { openDatabase } from '../../../src/platform/postgres/database.js';
import { onFinished } from '../../support/services.js';
import { log, openState } from '../../support/state.js';

const LOCKED = 'SELECT FROM github_issues';

test('the server ends each kind of statement that waits too long, and none is left on it', async () => {
  const { url, hold, untilBlocked } = await openState();
  const db = openDatabase(url, log, { queryTimeoutMs: 500 });
  onFinished(() => db.close());
  await hold('LOCK github_issues');
  const ended = Promise.allSettled([
    db.query(LOCKED),
    db.query(`${LOCKED} WHERE id = $1`, [1]),
    db.query(`${LOCKED} WHERE $1::bytea IS NULL`, [Buffer.from('a')], { prepare: true }),
    db.transaction((sql) => sql.query(LOCKED)),
    db.transaction((sql) => sql.mapRows(LOCKED, [], String)),
  ]);
  for (const { reason } of await ended) expect(reason.message).toContain('timeout');
  await untilBlocked(0);
});

test('the limit does not stay on the session, which a pooler would hand to another client', async () => {
  const { url } = await openState();
  const db = openDatabase(url, log, { connections: 1 });
  onFinished(() => db.close());
  const show = `SELECT current_setting('statement_timeout') AS limit`;
  expect(await db.query(`${show} WHERE $1`, [true])).toEqual([{ limit: '27s' }]);
  expect(await db.transaction((sql) => sql.query(show))).toEqual([{ limit: '27s' }]);
  expect(await db.query(`BEGIN; COMMIT; ${show}`)).toEqual([{ limit: '0' }]);
});
