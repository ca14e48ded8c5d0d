import { beforeAll, expect, test } from 'vitest';
import { pullRequestsRoutes } from '../../../src/core/state/pull-request-routes.js';
import { at, delivery, pullRequestPayload, repository } from '../../support/payloads.js';
import { openState } from '../../support/state.js';

let api;

beforeAll(async () => {
  const state = await openState();
  api = state.serve(pullRequestsRoutes);
  const pull = (...fields) => delivery('pull_request', pullRequestPayload(...fields));
  await state.apply(
    pull({ id: 1, updated_at: at(2), labels: [{ name: 'Needs "QA"' }], user: { login: 'Mona' } }),
    pull({ id: 2, number: 2, state: 'closed', merged: true, base: { ref: 'v1' } }),
    pull(
      { id: 3, updated_at: at(1), draft: true, head: { sha: 'abc' } },
      { repository: repository('acme/web', { id: 200 }) },
    ),
  );
  await state.db.query(`INSERT INTO github_pull_requests (id, repository, processing_state)
    VALUES (9007199254740993, 'by/hand', 'IDLE')`);
});

test.each([
  ['state=all', ['1', '3', '2', '9007199254740993']],
  ['repository=Acme/API', ['1', '2']],
  ['repository=200', ['3']],
  ['repository=by/hand', ['9007199254740993']],
  ['repository=acme/api&number=1', ['1']],
  ['state=closed', ['2']],
  ['merged=true', ['2']],
  ['draft=true', ['3']],
  ['processingState=IDLE', ['9007199254740993']],
  ['author=mona', ['1']],
  ['label=needs "qa"', ['1']],
  ['base=v1', ['2']],
  ['headSha=abc', ['3']],
  [`since=${at(1)}`, ['1', '3']],
])('/pull-requests?%s lists %j', async (query, ids) => {
  expect(await api.ids(`/pull-requests?${query}`)).toEqual(ids);
});

test('paging one at a time visits every pull request once', async () => {
  const ids = [];
  for (let cursor = ''; cursor !== null;) {
    const page = (await api.get(`/pull-requests?limit=1${cursor && `&cursor=${cursor}`}`)).json();
    ids.push(...page.items.map(({ id }) => id));
    cursor = page.nextCursor;
  }
  expect(ids).toEqual(['1', '3', '2', '9007199254740993']);
});

test('a pull request has camelCase fields, string ids and ISO times', async () => {
  expect((await api.get('/pull-requests/2')).json()).toMatchObject({
    id: '2',
    repositoryId: '100',
    repository: 'acme/api',
    url: 'https://github.com/acme/api/pull/2',
    number: 2,
    processingState: 'NEW',
    idleRetryCount: 0,
    githubUpdatedAt: '2026-01-01T00:00:00.000Z',
  });
});

test.each([
  ['/pull-requests/4', 404],
  ['/pull-requests/four', 400],
  ['/pull-requests?number=1e10', 400],
  ['/pull-requests?merged=maybe', 400],
])('%s is a %i problem', async (path, status) => {
  expect((await api.get(path)).json()).toMatchObject({ status });
});
