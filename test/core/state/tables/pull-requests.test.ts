import { expect, test } from 'vitest';
import { at, delivery, pullRequestPayload } from '../../../support/payloads.js';
import { openState } from '../../../support/state.js';

const event = (seconds, login = 'mona', action = 'edited') =>
  delivery(
    'pull_request',
    pullRequestPayload({ updated_at: at(seconds), title: action }, { action, sender: { login } }),
  );

test('a new pull request is NEW, with the columns of its payload', async () => {
  const { apply, rows } = await openState();
  await apply(delivery('pull_request', pullRequestPayload({ id: 5, number: 9, title: 'Fix' })));
  expect(await rows('github_pull_requests')).toMatchObject([
    {
      id: '5',
      repository_id: '100',
      repository: 'acme/api',
      url: 'https://github.com/acme/api/pull/9',
      number: 9,
      title: 'Fix',
      state: 'open',
      merged: false,
      processing_state: 'NEW',
      idle_retry_count: 0,
      github_updated_at: new Date(at(0)),
    },
  ]);
});

test.each([
  ['a later event', 'UPDATED', 2],
  ['an event of the same second', 'UPDATED', 1],
  ['a late event', 'NEW', 0],
])('%s in the same batch leaves a new pull request %s', async (_name, expected, seconds) => {
  const { apply, rows } = await openState();
  await apply(event(1), event(seconds));
  expect(await rows('github_pull_requests')).toMatchObject([{ processing_state: expected }]);
});

test.each([
  ['a later event', 'UPDATED', 0, 'edited', [event(6)]],
  ['an event that loses a tie', 'UPDATED', 0, 'synchronize', [event(5)]],
  ['a late event', 'PROCESSED', 3, 'synchronize', [event(4)]],
  ["the bot's event, in any letter case,", 'UPDATED', 3, 'edited', [event(6, 'OUR-bot[bot]')]],
  ["a person's, then the bot's", 'UPDATED', 0, 'edited', [event(6), event(7, 'our-bot[bot]')]],
  ["a late one, then the bot's", 'UPDATED', 3, 'edited', [event(4), event(7, 'our-bot[bot]')]],
])('%s leaves a processed one %s with %i retries', async (_name, state, count, title, events) => {
  const { db, apply, rows } = await openState();
  await apply(event(5, 'mona', 'synchronize'));
  await db.query(`UPDATE github_pull_requests
    SET processing_state = 'PROCESSED', idle_retry_count = 3, updated_at = 'epoch'`);
  await apply(...events);
  const [row] = await rows('github_pull_requests');
  expect(row).toMatchObject({ processing_state: state, idle_retry_count: count, title });
  expect(row.updated_at.getTime() > 0).toBe(state === 'UPDATED');
});

test('an event takes over a row that was written by hand', async () => {
  const { db, apply, rows } = await openState();
  await db.query('INSERT INTO github_pull_requests (id, idle_retry_count) VALUES (1, 2)');
  await apply(event(0));
  expect(await rows('github_pull_requests')).toMatchObject([
    { repository: 'acme/api', title: 'edited', processing_state: 'UPDATED', idle_retry_count: 0 },
  ]);
});
