import { beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { SESSION_MS } from '../../../src/platform/pages/session.js';
import { LISTS, SAMPLE_PAGES } from '../../support/sample-data.js';
import { createSystem, TOKEN } from '../../support/system.js';
import { loggedIn, visitor } from '../../support/visitor.js';

let system, origin;
const first = () => loggedIn({ addresses: { adminUrl: origin } });

beforeAll(async () => {
  system = await createSystem({ loops: [] });
  await system.start('server');
  origin = system.addresses.adminUrl;
});

test('every page asks a stranger for the token, and `/` leads there', async () => {
  const stranger = visitor(origin);
  expect((await stranger.request('/')).headers.get('location')).toBe('/dashboard');
  for (const path of [...LISTS, ...SAMPLE_PAGES, '/', '/deliveries/sample/payload', '/nothing']) {
    const { status, text } = await stranger.open(path);
    expect([path, status, text]).toEqual([path, 401, expect.stringContaining('Admin token')]);
  }
  expect(await stranger.logIn('wrong')).toMatchObject({
    status: 401,
    text: expect.stringContaining('That is not the admin token'),
  });
  expect([...stranger.cookies.keys()]).toEqual(['hookwarden_login']);
});

test('logging in leads to the page that was asked for, with a cookie that does not hold the token', async () => {
  const user = visitor(origin);
  const { headers } = await user.submit(await user.open('/jobs?status=queued'), 'Log in', {
    token: TOKEN,
  });
  expect(headers.get('location')).toBe('/dashboard/jobs?status=queued');
  expect(headers.get('set-cookie')).toMatch(
    /Max-Age=43200; Path=\/dashboard; HttpOnly; SameSite=Lax$/,
  );
  expect(headers.get('set-cookie')).not.toContain(TOKEN);

  const page = await user.open('/jobs');
  expect(page.status).toBe(200);
  expect(page.headers.get('content-security-policy')).toMatch(
    /^default-src 'none'; style-src 'self';/,
  );
  expect((await user.press(page, 'Log out')).status).toBe(401);
});

test('behind a TLS proxy that rewrites Host, logging in works and the cookie is Secure', async () => {
  const user = visitor(origin);
  const proxied = { origin: 'https://hooks.example.com', 'sec-fetch-site': 'same-origin' };
  const { headers } = await user.submit(await user.open(), 'Log in', { token: TOKEN }, proxied);
  expect(headers.get('set-cookie')).toContain('; Secure');
});

test.each([
  '//example.com',
  'https://example.com/dashboard',
  '/\\example.com',
  '/dashboard/../api/v1',
  '/dashboard/..//example.com',
  '/dashboards',
])('a form that names %s as its way back leads to the overview', async (back) => {
  const user = visitor(origin);
  const { headers } = await user.submit(await user.open(), 'Log in', { token: TOKEN, back });
  expect(headers.get('location')).toBe('/dashboard');
});

test('the cookie opens neither the API nor the metrics, while the token opens the pages too', async () => {
  const user = await first();
  for (const path of ['/api/v1/deliveries', '/metrics', '/dashboardx'])
    expect((await user.request(path)).status).toBe(401);
  expect((await system.api('/dashboard/jobs')).status).toBe(200);
  expect(Object.keys((await system.api('openapi.json')).body.paths).join()).not.toContain(
    'dashboard',
  );
});

test('a POST is refused without our origin and the CSRF token of its own session', async () => {
  const [user, other, stranger] = [await first(), await first(), visitor(origin)];
  const [page, login] = [await user.open('/certificates'), await stranger.open()];
  for (const [who, from, label] of [
    [user, page, 'Probe now'],
    [user, page, 'Log out'],
    [stranger, login, 'Log in'],
  ]) {
    for (const [typed, headers] of [
      [{ csrf: '' }, {}],
      [{ csrf: 'guessed' }, {}],
      [{}, { origin: undefined }],
      [{}, { origin: 'null' }],
      [{}, { origin: 'http://127.0.0.1:1', 'sec-fetch-site': 'same-site' }],
    ]) {
      expect((await who.submit(from, label, { token: TOKEN, ...typed }, headers)).status).toBe(403);
    }
  }
  expect((await other.submit(page, 'Probe now')).status).toBe(403);
  expect((await stranger.submit(page, 'Probe now')).status).toBe(401);
  expect((await user.submit(page, 'Probe now')).status).toBe(303);
});

test('a session ends after its time, and its cookie cannot be extended', async () => {
  const user = await first();
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + SESSION_MS });
  onTestFinished(() => vi.useRealTimers());
  expect((await user.open('/jobs')).status).toBe(401);
  for (const [name, value] of user.cookies)
    user.cookies.set(name, value.replace('session%201', 'session%209'));
  expect([...user.cookies.values()].join()).toContain('session%209');
  expect((await user.open('/jobs')).status).toBe(401);
});

test('a session holds on another server, unless that has another token or none', async () => {
  const { cookies } = await first();
  const openWith = async (ADMIN_TOKEN) => {
    await system.start('server', { env: { ADMIN_TOKEN } });
    return visitor(system.addresses.adminUrl, cookies).open('/jobs');
  };
  expect((await openWith(TOKEN)).status).toBe(200);
  expect((await openWith('a-new-token')).status).toBe(401);
  expect((await openWith('')).text).toContain('Set ADMIN_TOKEN');
  expect((await visitor(system.addresses.adminUrl).logIn('')).status).toBe(401);
});
