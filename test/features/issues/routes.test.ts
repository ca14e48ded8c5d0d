import { beforeAll, expect, test } from 'vitest';
import { issuesRoutes } from '../../../src/features/issues/routes.js';
import { at, delivery, issuesPayload, repository } from '../../support/payloads.js';
import { openState } from '../../support/state.js';

let api;

beforeAll(async () => {
  const state = await openState();
  api = state.serve(issuesRoutes);
  const issue = (...fields) => delivery('issues', issuesPayload(...fields));
  await state.apply(
    issue({ id: 1, body: 'Steps', labels: [{ name: 'Bug' }], user: { login: 'mona' } }),
    issue({ id: 2, number: 2, state: 'closed', updated_at: at(1) }),
    issue({ id: 3, number: 3 }, { action: 'deleted' }),
    delivery('repository', { action: 'renamed', repository: repository('acme/core') }),
  );
  await state.apply(issue({ id: 3, number: 3 }, { action: 'edited' }));
});

test.each([
  ['', ['2', '1']],
  ['removed=true', ['3']],
  ['repository=acme/core', ['2', '1']],
  ['repository=acme/api', []],
  ['number=2', ['2']],
  ['state=open', ['1']],
  ['label=bug', ['1']],
  ['author=Mona', ['1']],
  [`until=${at(1)}`, ['1']],
])('/issues?%s lists %j', async (query, ids) => {
  expect(await api.ids(`/issues?${query}`)).toEqual(ids);
});

test("an issue shows its body and its repository's current name", async () => {
  expect((await api.get('/issues/1')).json()).toMatchObject({
    body: 'Steps',
    repository: 'acme/core',
    url: 'https://github.com/acme/core/issues/1',
  });
});

test('an unknown issue is a 404', async () => {
  expect((await api.get('/issues/9')).statusCode).toBe(404);
});
