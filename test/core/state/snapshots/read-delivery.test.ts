import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readDelivery } from '../../../../src/core/state/snapshots/read-delivery.js';
import {
  delivery,
  issuesPayload,
  pullRequestPayload,
  repository,
} from '../../../support/payloads.js';

const read = (event, payload, overrides = {}) => readDelivery(delivery(event, payload, overrides));

test.each([
  ['invalid JSON', 'ping', '{"secret', 'json', /not valid JSON/],
  ['an empty body', 'ping', '', 'json', /not valid JSON/],
  ['an array', 'ping', '["secret"]', 'json', /not an object/],
  ['null', 'ping', 'null', 'json', /not an object/],
  ['a form with no payload', 'ping', 'secret=1', 'form', /no `payload` field/],
  ['a pull request with no id', 'pull_request', '{}', 'json', /pull_request\.id/],
  ['an issue with a word for an id', 'issues', '{"issue":{"id":"secret"}}', 'json', /issue\.id/],
  ['a null run', 'workflow_run', '{"workflow_run":null}', 'json', /workflow_run\.id/],
  ['a job with no id', 'workflow_job', '{"workflow_job":{}}', 'json', /workflow_job\.id/],
  ['a repository with no id', 'repository', '{}', 'json', /repository\.id/],
  ['an installation with no id', 'installation', '{}', 'json', /installation\.id/],
  ['an id past 2^63', 'issues', '{"issue":{"id":9223372036854775808}}', 'json', /issue\.id/],
  ['an id with an exponent', 'issues', '{"issue":{"id":1e30}}', 'json', /plain digits/],
])('%s is dead, with a reason that quotes none of it', (_name, event, body, encoding, reason) => {
  const reading = read(event, body, { encoding });
  expect(reading).toMatchObject({ state: 'dead', reason: expect.stringMatching(reason) });
  expect(reading.reason).not.toContain('secret');
});

test('a form, and JSON after a byte order mark, read the same as plain JSON', () => {
  const json = JSON.stringify(pullRequestPayload({ title: 'a+b & 100% é' }));
  const form = new URLSearchParams({ payload: json }).toString();
  const same = { id: 'guid', receivedAt: new Date() };
  const { snapshots } = read('pull_request', json, same);
  expect(snapshots.pullRequests[0].snapshot.title).toBe('a+b & 100% é');
  expect(read('pull_request', form, { ...same, encoding: 'form' }).snapshots).toEqual(snapshots);
  expect(read('pull_request', `\ufeff${json}`, same).snapshots).toEqual(snapshots);
});

test('an unknown event is applied, and still records its repository and installation', () => {
  const payload = { action: 'done', repository: repository(), installation: { id: 7 } };
  expect(read('invented', payload)).toMatchObject({
    state: 'applied',
    action: 'done',
    repositoryId: '100',
    repository: 'acme/api',
    snapshots: {
      repositories: [{ id: '100', owner: 'acme', name: 'api' }],
      installations: [{ id: '7' }],
      installationLinks: [{ id: '100', installation_id: '7' }],
    },
  });
});

test('a review does not change its pull request', () => {
  expect(read('pull_request_review', pullRequestPayload()).snapshots.pullRequests).toEqual([]);
});

test('a comment on a pull request makes no issue', () => {
  const payload = issuesPayload({ pull_request: { url: 'x' } }, { action: 'created' });
  expect(read('issue_comment', payload).snapshots.issues).toEqual([]);
});

test('deleting a comment does not delete its issue', () => {
  const { snapshots } = read('issue_comment', issuesPayload({}, { action: 'deleted' }));
  expect(snapshots.issues).toMatchObject([{ id: '1', removed: null }]);
});

test.each([
  [
    2,
    [
      { id: '1', repository_id: '100', removed: 'transferred' },
      { id: '2', repository_id: '200', removed: null },
    ],
  ],
  [1, [{ id: '1', repository_id: '200', removed: null }]],
])('issue 1, transferred under the id %i, is live only in its new repository', (id, issues) => {
  const changes = { new_issue: { id }, new_repository: repository('acme/web', { id: 200 }) };
  const { snapshots } = read('issues', issuesPayload({}, { action: 'transferred', changes }));
  expect(snapshots).toMatchObject({ issues, repositories: [{ id: '100' }, { id: '200' }] });
});

test("the README's example is an open pull request of acme/api", () => {
  const body = readFileSync(new URL('../../../../examples/pull-request.json', import.meta.url));
  expect(read('pull_request', body)).toMatchObject({
    repository: 'acme/api',
    snapshots: { pullRequests: [{ snapshot: { number: 42, state: 'open' } }] },
  });
});

test('a subject with an id is applied, whatever its other fields hold', () => {
  const keys = ['number', 'title', 'user', 'labels', 'head', 'updated_at', 'status', 'started_at'];
  const junk = fc.dictionary(fc.constantFrom(...keys), fc.jsonValue({ maxDepth: 2 }));
  const events = fc.constantFrom('pull_request', 'issues', 'workflow_run', 'workflow_job');
  fc.assert(
    fc.property(events, junk, fc.jsonValue({ maxDepth: 1 }), (event, fields, other) => {
      const subject = { [event === 'issues' ? 'issue' : event]: { ...fields, id: 1 } };
      const payload = { ...subject, action: other, sender: other, repository: other };
      expect(read(event, payload).state).toBe('applied');
    }),
    { seed: 1, numRuns: 300 },
  );
});
