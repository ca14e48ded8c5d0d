import fc from 'fast-check';
import { expect, it } from 'vitest';
import { announceChanges } from '../../../../src/core/apply/hook.js';
import { hooksOf } from '../../../../src/core/feature.js';
import { eventSnapshots } from '../../../../src/core/state/snapshots/event.js';
import { writeSnapshots } from '../../../../src/core/state/write.js';
import { eventEnvelope, issueBody } from '../../../../src/dev/github/bodies.js';
import { timestamp } from '../../../../src/dev/github/state.js';
import { PER_PAGE, poll } from '../../../../src/features/issues/poller/poll.js';
import { repositoryValidator } from '../../../../src/features/issues/validate-repositories.js';
import { withChannel } from '../../../support/broker.js';
import { startGitHub } from '../../../support/github.js';
import { at } from '../../../support/payloads.js';
import { openSteps } from '../../../support/steps.js';

const ONE_TICK = { deadlineMs: 0, lengthMs: 0 };

async function setUp({ ollama = true, broker = false } = {}) {
  const github = await startGitHub();
  const api = github.addRepository('acme/api');
  // No request goes to it: only the explainer would make one.
  const env = { ...github.env, ...(ollama && { OLLAMA_URL: `${github.url}/no-model` }) };
  const steps = await openSteps('issue-poller', {
    env,
    broker,
    settings: { repositories: ['Acme/API'] },
  });
  await repositoryValidator.check(steps, ['acme/api'], new AbortController().signal);
  const { db } = steps;
  return {
    github,
    api,
    steps,
    db,
    tick: () => steps.run({ repository: 'acme/api' }).call('pollIssues', ONE_TICK),
    relay: () =>
      steps.run({ name: 'outbox-relay', repository: 'acme/api' }).call('relayEvents', ONE_TICK),
    events: async () =>
      (await db.query('SELECT issue_id FROM issue_outbox ORDER BY id')).map(({ issue_id }) =>
        Number(issue_id),
      ),
    webhook(issue, action) {
      const event = eventSnapshots(
        'issues',
        { action, issue: issueBody(issue), ...eventEnvelope(api) },
        new Date(),
      );
      return db.transaction(async (sql) =>
        announceChanges(sql, hooksOf(steps.config), await writeSnapshots(sql, [event])),
      );
    },
  };
}

it('loads open and closed issues but no pull requests, and then costs no quota', async () => {
  const { github, api, db, tick, events } = await setUp();
  for (let id = 1; id <= 250; id++)
    github.addIssue(api, { id, updated_at: at(id % 2), state: id % 3 ? 'open' : 'closed' });
  github.addPullRequest(api, { updated_at: at(0) });
  expect(await tick()).toMatchObject({ issues: 250, events: 250 });
  const { used } = github.usageOf('token 1');
  expect(await tick()).toEqual({ ticks: 1, github_calls: 1, not_modified: 1 });
  expect([
    github.usageOf('token 1').used,
    (await db.query('SELECT FROM github_issues')).length,
    (await events()).length,
  ]).toEqual([used, 250, 250]);
});

it('makes one event per change, whether by webhook, by poll or by both, and none for a comment', async () => {
  const { github, api, tick, events, webhook } = await setUp();
  const [first, second] = [1, 2].map((id) => github.addIssue(api, { id, updated_at: at(id) }));
  await webhook(first, 'opened');
  await tick();
  await webhook(second, 'opened');
  expect(await events()).toEqual([1, 2]);
  first.updated_at = at(5);
  await webhook(Object.assign(second, { title: 'Edited', updated_at: at(6) }), 'edited');
  await tick();
  expect(await events()).toEqual([1, 2, 2]);
});

it('follows each edit within one second', async () => {
  const { github, api, db, tick } = await setUp();
  const issue = github.addIssue(api);
  for (const title of ['a', 'b', 'c', 'd', 'a']) {
    issue.title = title;
    await tick();
    expect(await db.query('SELECT title FROM github_issues')).toEqual([{ title }]);
  }
});

it('moves no cursor past a reply that was cut off, or a write that failed', async () => {
  const { github, api, db, tick, events } = await setUp();
  github.addIssue(api, { id: 1, updated_at: at(0) });
  github.addFault({ connection: 'cut', times: 1 });
  await expect(tick()).rejects.toThrow('GET /repos/acme/api/issues');
  await db.query('ALTER TABLE issue_outbox ADD CONSTRAINT refuse CHECK (false)');
  await expect(tick()).rejects.toThrow('constraint');
  expect(await db.query('SELECT FROM github_issues')).toEqual([]);
  await db.query('ALTER TABLE issue_outbox DROP CONSTRAINT refuse');
  await tick();
  expect(await events()).toEqual([1]);
});

it('waits out a rate limit inside its window, without failing', async () => {
  const { github, tick } = await setUp();
  github.addFault({ status: 429 });
  expect(await tick()).toMatchObject({ deferred: 1 });
});

it('keeps no events without a model, and makes them up for open issues once there is one', async () => {
  const { github, api, steps, tick, relay, events } = await setUp({ ollama: false, broker: true });
  for (const id of [1, 2, 3])
    github.addIssue(api, { id, updated_at: at(id), state: id === 2 ? 'closed' : 'open' });
  await tick();
  await relay();
  expect(await events()).toEqual([]);
  steps.config.env.OLLAMA_URL = `${github.url}/no-model`;
  expect(await relay()).toMatchObject({ relayed: 2 });
  const messages = await withChannel(steps.variables.AMQP_URL, async (channel) => [
    await channel.get('issue-jobs'),
    await channel.get('issue-jobs'),
  ]);
  expect([await events(), messages.map(({ content }) => String(content))]).toEqual([
    [1, 3],
    ['["1"]', '["2"]'],
  ]);
  expect(await relay()).toMatchObject({ relayed: 0 });
});

it('marks no event that the broker has not confirmed', async () => {
  const { github, api, db, tick, relay } = await setUp();
  github.addIssue(api);
  await tick();
  await expect(relay()).rejects.toThrow('RabbitMQ');
  expect(await db.query('SELECT relayed_at FROM issue_outbox')).toEqual([{ relayed_at: null }]);
});

it('misses nothing, however issues share seconds, change and vanish between its requests', async () => {
  const scenario = fc.record({
    perSecond: fc.array(fc.constantFrom(1, 40, 100, 250), { minLength: 1, maxLength: 4 }),
    inclusive: fc.boolean(),
    hasTime: fc.boolean(),
    // Before each request: which issues are edited, or with a negative number deleted.
    changes: fc.array(fc.array(fc.integer({ min: -600, max: 600 }), { maxLength: 5 }), {
      maxLength: 12,
      size: 'max',
    }),
  });
  await fc.assert(
    fc.asyncProperty(scenario, async ({ perSecond, inclusive, hasTime, changes }) => {
      let clockMs = 100_000;
      let issues = perSecond.flatMap((count, second) =>
        Array.from({ length: count }, () => ({ updated_at: timestamp(second * 1000) })),
      );
      issues.forEach((issue, id) => Object.assign(issue, { id, edits: 0 }));
      const pending = [...changes];
      const listed = () => {
        for (const target of pending.shift() ?? []) {
          const issue = issues[Math.abs(target) % issues.length];
          if (target < 0) issues = issues.filter((other) => other !== issue);
          else if (issue)
            Object.assign(issue, { edits: issue.edits + 1, updated_at: timestamp(clockMs) });
        }
        clockMs += 400;
        return structuredClone(issues).sort(
          (a, b) => a.updated_at.localeCompare(b.updated_at) || a.id - b.id,
        );
      };
      const stored = new Map();
      const position = { cursorMs: null, etag: null };
      let quiet = false;
      const source = {
        async newest(known) {
          const items = listed().reverse().slice(0, PER_PAGE);
          const etag = JSON.stringify(items);
          quiet = etag === known;
          return quiet ? undefined : { items, etag, serverTimeMs: clockMs };
        },
        since: async (timeMs, page) =>
          listed()
            .filter(
              ({ updated_at }) =>
                timeMs === null || Date.parse(updated_at) >= timeMs + (inclusive ? 0 : 1),
            )
            .slice((page - 1) * PER_PAGE, page * PER_PAGE),
        async save(items, cursorMs, etag) {
          for (const { id, edits } of items) stored.set(id, Math.max(edits, stored.get(id) ?? 0));
          Object.assign(position, {
            etag,
            cursorMs: Math.max(cursorMs ?? 0, position.cursorMs ?? 0),
          });
        },
      };
      for (let polls = 0; !quiet || pending.length > 0; polls++) {
        expect(polls).toBeLessThan(40);
        await poll(source, { ...position }, { overlapMs: 0, hasTime: () => hasTime });
      }
      expect(issues.filter(({ id, edits }) => stored.get(id) !== edits)).toEqual([]);
    }),
    { seed: 10, numRuns: 100 },
  );
});
