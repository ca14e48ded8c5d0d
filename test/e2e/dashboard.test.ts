import { expect, test } from 'vitest';
import { createSystem } from '../support/system.js';
import { loggedIn } from '../support/visitor.js';

test('the buttons steer a real loop, and the overview says which service is down or hung', async () => {
  const system = await createSystem({
    proxied: true,
    loops: ['stale-claims'],
    settings: { workers: { 'stale-claims': { sleepBetweenCycles: '1h' } } },
    env: { TEMPORAL_UI_URL: 'https://temporal.example.com/' },
  });
  await system.start();
  const user = await loggedIn(system);
  async function overview(pattern) {
    let page;
    await expect
      .poll(async () => (page = await user.open()).text, { interval: 200 })
      .toMatch(pattern);
    expect(page.status).toBe(200);
    return page;
  }

  const well = await overview(/All is well.*never started sleeping succeeded .* in (59m|1h)/);
  expect(well.links).toContain(
    `https://temporal.example.com/namespaces/${system.variables.TEMPORAL_NAMESPACE}/workflows/worker%3Astale-claims`,
  );
  await user.press(well, 'Run stale-claims');
  await system.loop('stale-claims', { cycles: 2 });

  await user.press(well, 'Pause stale-claims');
  const paused = await overview(/1 loop is paused/);
  await user.press(paused, 'Run stale-claims');
  await system.loop('stale-claims', { cycles: 3, state: 'paused' });
  await user.press(paused, 'Resume stale-claims');
  await system.loop('stale-claims', { paused: false });

  await system.proxies.postgres.hang();
  await overview(
    /PostgreSQL is down\..*gives no answer just now.*never started (sleeping|running)/,
  );
  await system.proxies.postgres.down();
  expect(await user.open('/jobs')).toMatchObject({
    status: 503,
    text: expect.stringContaining('PostgreSQL'),
  });
  expect((await user.open('/workers/stale-claims')).text).toMatch(
    /Pause.*The runs cannot be listed/,
  );
  await system.proxies.postgres.up();

  await system.proxies.temporal.hang();
  await overview(/PostgreSQL is up.*Temporal is down\..*Received 0.*never started unknown/);
  await system.proxies.temporal.up();
});

test('400 per-repository loops are one row of the overview, and pages of their worker', async () => {
  const repositories = Array.from({ length: 400 }, (_none, n) => `acme/r${n}`);
  const system = await createSystem({ loops: [], settings: { repositories } });
  await system.start('server');
  const user = await loggedIn(system);

  const { text } = await user.open();
  expect(text).toMatch(/issue-poller .*? 400 disabled .*?Show 400 loops/);
  expect(text).not.toContain('acme/r');
  const first = await user.open('/workers/issue-poller');
  const second = await user.request(first.links.find((link) => link.includes('loopsFrom')));
  expect(second.text.match(/acme\/r\d+/g)).toEqual(repositories.slice(50, 100));
  const one = await user.open('/workers/issue-poller?repository=Acme/r399');
  expect((await user.press(one, 'Run')).text).toContain('issue-poller of acme/r399 ');
});

test('a stopped loop is started through the API', async () => {
  const system = await createSystem({ loops: ['stale-claims'] });
  await system.start();
  await system.sdk.stop('stale-claims');
  await system.loop('stale-claims', { state: 'stopped' });
  expect(await system.api('workers/stale-claims/start', { method: 'POST' })).toMatchObject({
    status: 202,
    body: { taken: true },
  });
  await system.loop('stale-claims', { state: 'sleeping' });
});
