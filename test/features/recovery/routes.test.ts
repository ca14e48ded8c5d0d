import { beforeAll, expect, test } from 'vitest';
import { deleteExpired } from '../../../src/features/cleanup/delete.js';
import { recoveryFeature } from '../../../src/features/recovery/index.js';
import { missedDeliveriesRoutes } from '../../../src/features/recovery/routes.js';
import { at, delivery, repositoryPayload } from '../../support/payloads.js';
import { openState } from '../../support/state.js';

async function openMissed() {
  const state = await openState();
  await state.apply(delivery('repository', repositoryPayload()));
  await state.db.query(
    `INSERT INTO github_missed_deliveries
       (id, source, log_id, event, repository_id, state, reason, delivered_at, found_at)
     VALUES ('a', 'app', 9007199254740993, 'push', 100, 'lost', 'No payload.', $1, $1),
       ('b', 'acme/api:7', 2, 'ping', NULL, 'pending', NULL, $2, $2),
       ('c', 'app', 3, 'ping', NULL, 'recovered', NULL, $3, $3)`,
    [at(1), at(2), at(3)],
  );
  return { db: state.db, ...state.serve(missedDeliveriesRoutes) };
}

let api;
beforeAll(async () => void (api = await openMissed()));

test.each([
  ['', ['c', 'b', 'a']],
  ['state=pending', ['b']],
  ['source=Acme/API:7', ['b']],
  ['event=push', ['a']],
  ['repository=acme/api', ['a']],
  [`since=${at(2)}`, ['c', 'b']],
])('/missed-deliveries?%s lists %j', async (query, ids) => {
  expect(await api.ids(`/missed-deliveries?${query}`)).toEqual(ids);
});

test('a lost delivery is listed with its reason', async () => {
  expect((await api.get('/missed-deliveries?state=lost')).json().items).toMatchObject([
    {
      logId: '9007199254740993',
      repository: 'acme/api',
      reason: 'No payload.',
      nextAttemptAt: null,
    },
  ]);
});

test('old rows are deleted in batches, unless they are pending', async () => {
  const { db, ids } = await openMissed();
  const { missedDeliveries } = recoveryFeature.expiring;
  expect(await deleteExpired(db, missedDeliveries, new Date(at(1)), 10)).toBe(0);
  expect(await deleteExpired(db, missedDeliveries, new Date(at(9)), 1)).toBe(1);
  expect(await deleteExpired(db, missedDeliveries, new Date(at(9)), 10)).toBe(1);
  expect(await ids('/missed-deliveries')).toEqual(['b']);
});
