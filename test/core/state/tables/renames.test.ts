import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import {
  at,
  delivery,
  issuesPayload,
  pullRequestPayload,
  repository,
} from '../../../support/payloads.js';
import { openState } from '../../../support/state.js';

let state;
beforeAll(async () => void (state = await openState()));

/** Received at this second, whenever it is applied. */
const event = (seconds, name, payload) => () =>
  delivery(name, payload, { receivedAt: new Date(at(seconds)) });
const labelled = (seconds, id, labels) => {
  const fields = {
    id,
    number: id,
    updated_at: at(seconds),
    labels: Object.entries(labels).map(([name, id]) => ({ id, name })),
  };
  return [
    event(seconds, 'pull_request', pullRequestPayload(fields, { action: 'labeled' })),
    event(seconds, 'issues', issuesPayload(fields, { action: 'labeled' })),
  ];
};
const labelEdit = (seconds, id, from, name, home = repository()) =>
  event(seconds, 'label', {
    action: name ? 'edited' : 'deleted',
    label: { id, name: name ?? from },
    changes: { name: { from } },
    repository: home,
  });

function inAnyOrder(events, check) {
  const order = fc.shuffledSubarray(events, { minLength: events.length });
  return fc.assert(
    fc.asyncProperty(order, fc.nat(events.length), async (shuffled, batched) => {
      await state.db.query(
        'TRUNCATE github_renames, github_repositories, github_pull_requests, github_issues CASCADE',
      );
      for (const make of shuffled.slice(batched)) await state.apply(make());
      await state.apply(...shuffled.slice(0, batched).map((make) => make()));
      await check();
    }),
    { seed: 18, numRuns: 12 },
  );
}

test.each([
  ['a rename', [labelEdit(10, 1, 'bug', 'defect')], ['defect', 'docs']],
  ['two', [labelEdit(10, 1, 'bug', 'x'), labelEdit(11, 1, 'x', 'y')], ['y', 'docs']],
  ['one undone', [labelEdit(10, 1, 'bug', 'x'), labelEdit(11, 1, 'x', 'bug')], ['bug', 'docs']],
  [
    'a name passed on',
    [labelEdit(10, 1, 'bug', 'x'), labelEdit(11, 2, 'docs', 'bug')],
    ['x', 'bug'],
  ],
  ['a deletion', [labelEdit(10, 1, 'bug', 'x'), labelEdit(11, 1, 'x', null)], ['docs']],
  [
    "another repository's rename",
    [labelEdit(10, 9, 'bug', 'x', repository('acme/web', { id: 200 }))],
    ['bug', 'docs'],
  ],
])('labels follow %s, in any order', (_name, edits, labels) =>
  inAnyOrder(
    [
      ...labelled(1, 1, { bug: 1 }),
      ...labelled(2, 1, { bug: 1, docs: 2 }),
      ...edits,
      // A new label of the old name.
      ...labelled(20, 2, { bug: 3 }),
    ],
    async () => {
      for (const table of ['github_pull_requests', 'github_issues'])
        expect((await state.rows(table)).map((row) => row.labels)).toEqual([labels, ['bug']]);
    },
  ),
);

test('a row that has no label ids follows a rename by its name', async () => {
  await state.db.query(
    `INSERT INTO github_issues (id, repository_id, labels, github_updated_at) VALUES (50, 100, '{old}', $1)`,
    [at(1)],
  );
  await state.apply(labelEdit(10, 7, 'old', 'new')());
  expect((await state.rows('github_issues')).at(-1).labels).toEqual(['new']);
});

const owned = (seconds, login, fields) =>
  event(
    seconds,
    'pull_request',
    pullRequestPayload(
      { updated_at: at(seconds) },
      { repository: repository(`${login}/lib`, { owner: { id: 5, login }, ...fields }) },
    ),
  );
const renamed = { action: 'renamed', changes: { login: { from: 'old' } } };
const account = { id: 5, login: 'new' };

test.each([
  ['later events', [owned(2, 'old'), owned(3, 'new')]],
  ['installation_target', [event(9, 'installation_target', { ...renamed, account })]],
  [
    'organization',
    [
      event(9, 'organization', { ...renamed, organization: account }),
      owned(5, 'old', { updated_at: at(4) }),
    ],
  ],
])("an owner's new name from %s wins in any order", (_name, events) =>
  inAnyOrder([owned(1, 'old'), ...events], async () => {
    expect(await state.rows('github_repositories')).toMatchObject([
      { full_name: 'new/lib', url: 'https://github.com/new/lib' },
    ]);
    expect(await state.rows('github_pull_requests')).toMatchObject([
      { repository: 'new/lib', url: 'https://github.com/new/lib/pull/1' },
    ]);
  }),
);
