import fc from 'fast-check';
import { expect, test } from 'vitest';
import { at, delivery, repository } from '../../support/payloads.js';
import { openState } from '../../support/state.js';

const TABLES = [
  'github_installations',
  'github_repositories',
  'github_pull_requests',
  'github_issues',
  'github_workflow_runs',
  'runner_jobs',
  'github_check_runs',
  'github_commit_statuses',
  'github_reviews',
];

// Few values of each, so that events often meet on one row and in one second.
const oneOf = fc.constantFrom;
const id = oneOf(1, 2);
const time = oneOf(at(0), at(0), at(1), at(2), null);
const name = oneOf('acme/api', 'acme/core', 'other/api');
const anyRepository = fc
  .tuple(name, oneOf(100, 200), time, fc.boolean())
  .map(([fullName, id, updated_at, isPrivate]) =>
    repository(fullName, { id, updated_at, private: isPrivate }),
  );

const anyEvent = (event, actions, fields) =>
  fc.tuple(
    fc.constant(event),
    fc.record({
      action: oneOf(...actions),
      repository: anyRepository,
      installation: oneOf(undefined, { id: 1 }, { id: 2 }),
      sender: oneOf({ login: 'mona' }, { login: 'our-bot[bot]' }),
      ...fields,
    }),
  );
const topic = {
  id,
  updated_at: time,
  title: oneOf('a', 'B', 'é', null),
  state: oneOf('open', 'closed'),
  labels: fc.subarray(['bug', 'docs']),
  html_url: name.map((fullName) => `https://github.com/${fullName}/pull/1`),
};
const progress = {
  id,
  status: oneOf('queued', 'waiting', 'in_progress', 'completed'),
  conclusion: oneOf(null, 'success', 'failure'),
};
const pullRequestEvent = anyEvent('pull_request', ['opened', 'synchronize', 'closed'], {
  pull_request: fc.record({
    ...topic,
    merged: fc.boolean(),
    body: oneOf('x', 'y', null),
    requested_reviewers: fc.subarray([{ login: 'a' }, { login: 'b' }]),
  }),
});
const everyEvent = fc.oneof(
  pullRequestEvent,
  anyEvent('issues', ['opened', 'edited', 'deleted'], { issue: fc.record(topic) }),
  anyEvent('issue_comment', ['created'], { issue: fc.record(topic) }),
  anyEvent('workflow_run', ['requested'], {
    workflow_run: fc.record({ ...progress, run_attempt: oneOf(1, 2), updated_at: time }),
  }),
  anyEvent('workflow_job', ['queued', 'in_progress'], {
    workflow_job: fc.record({ ...progress, created_at: oneOf(at(0)), started_at: time }),
  }),
  anyEvent('check_run', ['created', 'completed'], {
    check_run: fc.record({
      ...progress,
      name: oneOf('lint', 'test'),
      started_at: time,
      completed_at: time,
    }),
  }),
  anyEvent('status', [undefined], { id, state: oneOf('pending', 'success'), updated_at: time }),
  anyEvent('pull_request_review', ['submitted', 'edited', 'dismissed'], {
    review: fc.record({ id, state: oneOf('approved', 'commented'), submitted_at: time }),
  }),
  anyEvent('repository', ['renamed', 'edited', 'deleted'], {}),
  anyEvent('installation', ['created', 'suspend', 'deleted'], {
    installation: fc.record({ id, updated_at: time, suspended_at: time }),
    repository: fc.constant(undefined),
    repositories: fc.array(fc.record({ id: oneOf(100, 200), full_name: name }), { maxLength: 2 }),
  }),
);

/** Cuts a list into batches at random. */
const inBatches = (events) =>
  fc.array(fc.boolean(), { minLength: events.length, maxLength: events.length }).map((cuts) => {
    const batches = [[]];
    events.forEach((event, i) => (cuts[i] ? batches.push([event]) : batches.at(-1).push(event)));
    return batches;
  });

const shuffledWithRepeats = (events) =>
  fc.subarray(events).chain((repeats) => {
    const all = [...events, ...repeats];
    return fc.shuffledSubarray(all, { minLength: all.length });
  });

const applyAll = ({ apply }, events) =>
  apply(...events.map(([event, payload]) => delivery(event, payload)));

const clear = ({ db }) => db.query(TABLES.map((table) => `DELETE FROM ${table}`).join(';'));

function contents({ db }, ignored) {
  const select = (table) => `SELECT to_jsonb(t) - $1::text[] AS row FROM ${table} t ORDER BY id`;
  return Promise.all(TABLES.map((table) => db.query(select(table), [ignored])));
}

const OUR_COLUMNS = [
  'updated_at',
  'sequence',
  'processing_state',
  'idle_retry_count',
  'revision',
  'approved_at',
  'maybe_waiting',
  'complete_at',
  'conflict_at',
  'first_seen_at',
  'unwatched_until',
];
const someEvents = fc.array(everyEvent, { minLength: 2, maxLength: 22, size: 'max' });
const withOtherArrival = someEvents.chain((events) =>
  fc.tuple(fc.constant(events), shuffledWithRepeats(events).chain(inBatches)),
);

test("GitHub's columns do not depend on order, repeats or batching", async () => {
  const state = await openState();
  await fc.assert(
    fc.asyncProperty(withOtherArrival, async ([events, batches]) => {
      await clear(state);
      await applyAll(state, events);
      const expected = await contents(state, OUR_COLUMNS);
      await clear(state);
      for (const batch of batches) await applyAll(state, batch);
      expect(await contents(state, OUR_COLUMNS)).toEqual(expected);
    }),
    { seed: 1, numRuns: 50 },
  );
  expect(await state.db.query(`SELECT FROM github_deliveries WHERE state <> 'applied'`)).toEqual(
    [],
  );
});

test('a batch leaves the processing state and retry count that its events would one by one', async () => {
  const state = await openState();
  const events = (maxLength) => fc.array(pullRequestEvent, { maxLength });
  const outcome = async (earlier, batches) => {
    await clear(state);
    await applyAll(state, earlier);
    await state.db.query(
      `UPDATE github_pull_requests SET processing_state = 'PROCESSED', idle_retry_count = 3`,
    );
    for (const batch of batches) await applyAll(state, batch);
    return contents(state, [
      'updated_at',
      'sequence',
      'complete_at',
      'conflict_at',
      'first_seen_at',
    ]);
  };
  await fc.assert(
    fc.asyncProperty(events(3), events(6), async (earlier, batch) => {
      const oneByOne = batch.map((event) => [event]);
      expect(await outcome(earlier, [batch])).toEqual(await outcome(earlier, oneByOne));
    }),
    { seed: 1, numRuns: 50 },
  );
});
