import { beforeAll, expect, test } from 'vitest';
import { deliveriesRoutes } from '../../../src/core/deliveries/routes.js';
import { at, delivery, pullRequestPayload } from '../../support/payloads.js';
import { openState } from '../../support/state.js';

const ODD_JSON = '{ "zen" : "a\\u0000b \\ud83d é",\r\n"n": 9007199254740993 }';
let api;

beforeAll(async () => {
  const state = await openState();
  api = state.serve(deliveriesRoutes);
  const received = (id, seconds, more = {}) => ({ id, receivedAt: new Date(at(seconds)), ...more });
  const form = new URLSearchParams({ payload: ODD_JSON }).toString();
  await state.apply(
    delivery('pull_request', pullRequestPayload(), received('pull', 0)),
    delivery('ping', ODD_JSON, received('json', 1, { source: 'relay' })),
    delivery('ping', form, received('form', 1, { encoding: 'form' })),
    delivery('ping', 'a=1', received('bad', 2, { encoding: 'form' })),
  );
});

test.each([
  ['', ['bad', 'form', 'json', 'pull']],
  ['event=pull_request', ['pull']],
  ['action=opened', ['pull']],
  ['state=dead', ['bad']],
  ['source=relay', ['json']],
  ['repository=ACME/Api', ['pull']],
  ['repository=100', ['pull']],
  ['repository=acme/unknown', []],
  [`since=${at(1)}&until=${at(2)}`, ['form', 'json']],
])('/deliveries?%s lists %j', async (query, ids) => {
  expect(await api.ids(`/deliveries?${query}`)).toEqual(ids);
});

test('the next page goes on between deliveries of the same instant', async () => {
  const { nextCursor } = (await api.get('/deliveries?limit=2')).json();
  expect(await api.ids(`/deliveries?cursor=${nextCursor}`)).toEqual(['json', 'pull']);
});

test('a dead delivery shows its reason', async () => {
  expect((await api.get('/deliveries/bad')).json()).toMatchObject({
    state: 'dead',
    reason: expect.stringContaining('payload'),
    bytes: 3,
    receivedAt: '2026-01-01T00:00:02.000Z',
  });
});

test.each(['json', 'form'])('the payload of a %s delivery comes back unchanged', async (id) => {
  const { body, headers } = await api.get(`/deliveries/${id}/payload`);
  expect(body).toBe(ODD_JSON);
  expect(headers['content-type']).toMatch(/^application\/json/);
  expect(headers['x-content-type-options']).toBe('nosniff');
});

test.each([
  ['/deliveries/unknown', 404],
  ['/deliveries/unknown/payload', 404],
  ['/deliveries/bad/payload', 404],
  ['/deliveries/a%00b', 400],
  ['/deliveries?state=done', 400],
  ['/deliveries?evnt=ping', 400],
  ['/deliveries?event=a%00b', 400],
  ['/deliveries?repository=api', 400],
  ['/deliveries?since=yesterday', 400],
  ['/deliveries?cursor=abc', 400],
])('%s is a %i problem', async (path, status) => {
  expect((await api.get(path)).json()).toMatchObject({ status, detail: expect.any(String) });
});
