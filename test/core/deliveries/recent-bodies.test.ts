import { expect, test } from 'vitest';
import {
  BodyOverwritten,
  findRecentBodies,
  keepRecentBodies,
  openBodies,
  recentBody,
  rememberBody,
} from '../../../src/core/deliveries/recent-bodies.js';
import { storeBatch } from '../../../src/core/deliveries/store-batch.js';
import { startEndpoint } from '../../support/endpoint.js';
import { edit, openForwarder, titlesAt } from '../../support/forwarder.js';

const rowOf = ({ id, receivedAt, body }) => ({ id, receivedAt, bytes: body.length });

function remember(id, bytes = 100_001) {
  const stored = { id, receivedAt: new Date(), body: Buffer.alloc(bytes, id) };
  keepRecentBodies();
  rememberBody(stored);
  return stored;
}

test('a body is given whole or not at all, also where the ring wraps', () => {
  const all = Array.from({ length: 600 }, (_, n) => remember(`ring ${n}`));
  const found = all.map((stored) => recentBody(rowOf(stored))?.equals(stored.body));
  expect([found[0], found.includes(false), found.slice(-200).every(Boolean)]).toEqual([
    undefined,
    false,
    true,
  ]);
});

test('another row with the same GUID does not get it', () => {
  const row = rowOf(remember('twice', 10));
  expect([
    recentBody({ ...row, bytes: 11 }),
    recentBody({ ...row, receivedAt: new Date(0) }),
  ]).toEqual([undefined, undefined]);
});

test('one that is overwritten while it is read is refused', () => {
  const lend = openBodies(findRecentBodies([rowOf(remember('lent'))])).get('lent');
  expect(lend((body) => body.length)).toBe(100_001);
  expect(() => lend(() => Array.from({ length: 300 }, (_, n) => remember(`later ${n}`)))).toThrow(
    BodyOverwritten,
  );
});

test('a delivery that this process stored is applied and posted without reading its body back', async () => {
  const bot = await startEndpoint();
  const { steps, db, sweep, forward, until } = await openForwarder({ bot: { url: bot.url } });
  keepRecentBodies();
  await storeBatch(db, steps.publisher, steps.log, [edit(1, 'in memory')]);
  await db.query(
    `UPDATE github_deliveries SET body = convert_to(repeat('x', length(body)), 'UTF8')`,
  );
  await sweep();
  forward();
  await until('delivered', 1);
  expect([await db.query('SELECT title FROM github_pull_requests'), titlesAt(bot)]).toEqual([
    [{ title: 'in memory' }],
    ['in memory'],
  ]);
});
