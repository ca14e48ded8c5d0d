import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import {
  insertDeadDelivery,
  insertDeliveries,
} from '../../../../src/core/deliveries/store/deliveries.js';
import { delivery } from '../../../support/payloads.js';
import { openState } from '../../../support/state.js';

const ping = (id, body = '{}') => delivery('ping', body, { id });

test('a batch is stored byte for byte, and numbered in order of arrival', async () => {
  const { db } = await openState();
  const batch = [
    { ...ping('c', randomBytes(5000)), headers: { 'x-github-hook-id': '7' }, encoding: 'form' },
    ping('a', ''),
    { ...ping('b', 'é\0'), source: 'relay' },
  ];
  await insertDeliveries(db, batch);
  expect(
    await db.query(`SELECT id, event, source, encoding, headers, received_at AS "receivedAt", body
      FROM github_deliveries WHERE state = 'pending' ORDER BY sequence`),
  ).toEqual(batch);
});

test('the first copy of a delivery is kept, within a batch and across batches', async () => {
  const { db, rows } = await openState();
  expect(await insertDeliveries(db, [ping('a', '1'), ping('a', '2')])).toEqual(['a']);
  expect(await insertDeliveries(db, [ping('a', '3'), ping('b', '4')])).toEqual(['b']);
  expect((await rows('github_deliveries')).map(({ body }) => String(body))).toEqual(['1', '4']);
});

test('batches that race in opposite orders store each delivery once', async () => {
  const { db, hold, untilBlocked } = await openState();
  const batch = [ping('a'), ping('b'), ping('c')];
  // Stops both in the middle, where unsorted batches would each hold what the other needs.
  const release = await hold(`INSERT INTO github_deliveries (id, event) VALUES ('b', 'ping')`);
  const racing = Promise.all([batch, batch.toReversed()].map((all) => insertDeliveries(db, all)));
  await untilBlocked(2);
  await release();
  expect((await racing).flat()).toEqual(['a', 'c']);
});

test('a dead delivery is stored with its reason, and never replaces a stored one', async () => {
  const { db, rows } = await openState();
  await insertDeliveries(db, [ping('a')]);
  await insertDeadDelivery(db, ping('a'), 'too odd');
  await insertDeadDelivery(db, ping('b'), 'too odd');
  expect(await rows('github_deliveries')).toMatchObject([
    { state: 'pending', reason: null },
    { state: 'dead', reason: 'too odd' },
  ]);
});
