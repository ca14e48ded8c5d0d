import { expect, test } from 'vitest';
import { readBacklog } from '../../../../src/core/deliveries/store/backlogs.js';
import { DAY } from '../../../../src/platform/duration.js';
import { delivery } from '../../../support/payloads.js';
import { openState } from '../../../support/state.js';

test('a dead delivery counts for a day from its death, however long it had waited', async () => {
  const { db, apply } = await openState();
  const receivedAt = new Date(Date.now() - 3 * DAY);
  await apply({ ...delivery('pull_request', 'not JSON'), receivedAt });
  expect(await readBacklog(db)).toMatchObject({ recentlyDead: 1 });
  await db.query(`UPDATE github_deliveries SET dead_at = now() - interval '25 hours'`);
  expect(await readBacklog(db)).toMatchObject({ recentlyDead: 0 });
});
