import { beforeAll, expect, test } from 'vitest';
import { startEndpoint } from '../support/endpoint.js';
import { pullRequestPayload, repository } from '../support/payloads.js';
import { addSampleData } from '../support/sample-data.js';
import { createSystem, TOKEN } from '../support/system.js';
import { startTcpServer } from '../support/tls.js';
import { waitFor } from '../support/wait.js';
import { launchChromium } from './chromium.js';

let system, browser, page, target;

const open = (path, tab = page) => tab.goto(`${system.addresses.adminUrl}/dashboard${path}`);
const shown = async () => (await page.locator('main').innerText()).replace(/\s+/g, ' ');
const read = (path) => open(path).then(shown);
const button = (name) => page.getByRole('button', { name, exact: true });

async function press(name) {
  await Promise.all([page.waitForEvent('load'), button(name).click()]);
  return shown();
}

async function filter(path, fields) {
  await open(path);
  for (const [name, value] of Object.entries(fields)) {
    const field = page.locator(`main [name=${name}]`);
    const isChoice = (await field.evaluate(({ tagName }) => tagName)) === 'SELECT';
    await (isChoice ? field.selectOption(value) : field.fill(value));
  }
  return press('Filter');
}

/** Both posts of a double click, of which a browser may hold back the second. */
async function pressTwice(name) {
  const form = page.locator('form', { has: button(name) });
  const fields = await form.evaluate((it) =>
    [...it.querySelectorAll('input')].map(({ name, value }) => [name, value]),
  );
  const { adminUrl: origin } = system.addresses;
  const options = { form: Object.fromEntries(fields), headers: { origin }, maxRedirects: 0 };
  await Promise.all([
    page.request.post(origin + (await form.getAttribute('action')), options),
    press(name),
  ]);
}

async function logIn(options) {
  const tab = await browser.newPage(options);
  await open('', tab);
  await tab.locator('[name=token]').fill(TOKEN);
  await tab.getByRole('button').click();
  await tab.getByRole('heading', { name: 'Overview' }).waitFor();
  return tab;
}

beforeAll(async () => {
  target = await startTcpServer(() => undefined);
  const bot = await startEndpoint();
  const rests = { sleepBetweenCycles: '1h' };
  system = await createSystem({
    proxied: true,
    loops: ['service', 'forwarder', 'stale-queued-jobs'],
    settings: {
      health: { interval: '200ms' },
      destinations: [{ name: 'our-bot', url: bot.url, secretEnv: 'ADMIN_TOKEN' }],
      workers: {
        'stale-queued-jobs': rests,
        certificates: { targets: [target.target], jitter: '1ms', attempts: 1, timeout: '1m' },
      },
    },
  });
  await system.start();
  await system.loop('stale-queued-jobs', { state: 'sleeping' });
  await addSampleData(system.db);
  browser = await launchChromium();
  page = await logIn();
});

test('on a healthy install, Alerts lists only what happened', async () => {
  const text = await read('/alerts');
  expect(text).toMatch(/No alert is firing.*Recovered.*It was renewed/);
  expect(text).not.toMatch(/again|no longer|is back/);
});

test('the box finds a pull request by its words or its branch, and its page has one timeline', async () => {
  const home = { repository: repository('acme/api', { id: 1 }) };
  const fields = {
    id: 7,
    number: 7,
    title: 'Speed up the Cache',
    head: { ref: 'mona/quick', sha: 'abc' },
  };
  await system.delivery((await system.post('pull_request', pullRequestPayload(fields, home))).id);
  const check_run = {
    id: 1,
    name: 'lint',
    head_sha: 'abc',
    status: 'completed',
    conclusion: 'failure',
  };
  await system.post('check_run', { ...home, check_run });
  const review = { id: 1, state: 'approved', user: { login: 'hubot' } };
  await system.post('pull_request_review', {
    ...home,
    action: 'submitted',
    review,
    pull_request: fields,
  });
  const claimed = await waitFor(async () =>
    (
      await system.api('bots/auto-merge/claim', { method: 'POST', body: { limit: 9 } })
    ).body.items.find(({ id }) => id === '7'),
  );
  await system.api('bots/auto-merge/claims/7/finish', {
    method: 'POST',
    body: { claimToken: claimed.claimToken, note: 'waits for lint' },
  });
  for (const typed of ['cach SPEED', 'cache', '#7', 'api#7', 'mona/quick']) {
    await page.getByRole('searchbox').fill(typed);
    expect(await press('Look up')).toContain('Speed up the Cache');
    expect(await page.getByRole('searchbox').inputValue()).toBe(typed);
  }
  await page.getByRole('link', { name: 'Speed up the Cache' }).click();
  for (const entry of [
    'The delivery pull_request.opened applied',
    'A forward to our-bot delivered',
    'The check lint failure',
    'A review by hubot approved',
    'The bot auto-merge succeeded waits for lint',
  ])
    await expect.poll(() => read('/pull-requests/7')).toContain(entry);
  await system.db.query('DELETE FROM bots');
});

test.each([
  ['/pull-requests', { q: 'LOCK', orderBy: 'oldest' }, /#411.*#412.*#413/],
  ['/issues', { q: '#17' }, /basket/],
  [
    '/runs',
    { q: 'night', conclusion: 'failure', workflowName: 'nightly build', branch: 'main' },
    /#208/,
  ],
  ['/jobs', { q: 'unit', workflowName: 'Nightly build' }, /Unit tests/],
  ['/jobs', { workflowName: 'ghtly' }, /Unit tests/],
  ['/runs', { workflowName: 'GHTLY' }, /#208/],
  ['/pull-requests', { state: 'merged' }, /Nothing matches/],
  ['/idle-pull-requests', { q: 'acme/api#412' }, /^(?!.*#413).*Update the lock file acme\/api#412/],
  [
    '/deliveries',
    { destination: 'our-bot', since: '2026-01-31 00:15' },
    /^(?!.*sample).*check_run/,
  ],
  ['/jobs', { branch: 'other' }, /Nothing matches/],
  ['/deliveries', { event: 'pull_request.opened', since: '2026-01-31 12:00:00.123 UTC' }, /sample/],
  ['/deliveries', { id: 'SAMPLE' }, /pull_request.opened/],
])('%s filtered by %j shows %s', async (path, fields, pattern) => {
  expect(await filter(path, fields)).toMatch(pattern);
});

test('a bad filter keeps what was typed and is marked, and an unknown parameter is named', async () => {
  expect(await filter('/deliveries', { event: 'push', until: 'noon' })).toContain('until must be');
  expect(await page.locator('[aria-invalid=true]').inputValue()).toBe('noon');
  expect(await page.locator('[name=event]').inputValue()).toBe('push');
  const text = await read('/jobs?stauts=queued');
  expect(text).toMatch(/stauts is no parameter.*"status"/);
  expect(text).not.toContain('Unit tests');
});

test("a job's page says that its reaper is paused, with no backtick, and a stopped loop can be started", async () => {
  await system.db.query(`UPDATE runner_jobs SET enqueued_at = now() - interval '2 hours'`);
  expect(await read('/jobs/81')).toContain('there are no GitHub credentials');
  await system.sdk.pause('stale-queued-jobs');
  await expect.poll(() => read('/jobs/81')).toContain('is paused. Run hookwarden resume');
  await system.sdk.stop('stale-queued-jobs');
  await expect
    .poll(() => read('/workers/stale-queued-jobs'))
    .toContain('stale-queued-jobs stopped');
  await press('Start stale-queued-jobs');
  await system.loop('stale-queued-jobs', { state: 'sleeping' });
});

test('Retry spends one retry of the pull request in its row, and names it', async () => {
  await open('/idle-pull-requests');
  await pressTwice('Retry acme/api#412');
  expect(await shown()).toContain('acme/api#412 was handed back');
  expect(
    await system.db.query(
      `SELECT id, idle_retry_count FROM github_pull_requests WHERE processing_state = 'IDLE'`,
    ),
  ).toEqual([{ id: '412', idle_retry_count: 3 }]);
});

test('Run starts nothing beside a loop that consumes, and a one-off run is shown and can be stopped', async () => {
  await system.sdk.pause('service');
  await expect.poll(() => read('/workers/service')).toContain('Resume');
  await system.sdk.resume('service');
  await system.loop('service', { state: 'running' });
  expect(await press('Run service')).toContain('nothing was started');

  await open('/workers/database-service');
  await pressTwice('Run database-service');
  await expect.poll(() => read('')).toContain('Running outside a loop');
  await press('Stop the run of database-service');
  await expect.poll(() => read('')).not.toContain('Running outside a loop');
  expect(await system.db.query(`SELECT worker FROM worker_runs WHERE trigger = 'once'`)).toEqual([
    { worker: 'database-service' },
  ]);
});

test('Probe now says that the probe is under way, and then shows its result', async () => {
  await open('/certificates');
  expect(await press('Probe now every target')).toContain('A probe is under way');
  (await waitFor(() => target.sockets[0])).destroy();
  await expect.poll(shown).toMatch(/^(?!.*under way).*unreachable/);
});

test('a long output shows its end, with the rest folded, and queued jobs are listed', async () => {
  await system.db.query(
    `UPDATE project_runs SET output = 'the start' || repeat(E'\\nline', 900) || E'\\nthe cause'`,
  );
  const text = await read('/schedules/reports');
  expect(text).toMatch(/Queued jobs.*send-mail.*the cause/);
  expect(text).not.toContain('the start');
  await page.getByText('All the output').click();
  expect(await shown()).toContain('the start');
});

test('Keep refreshing leaves what is typed, and says when it cannot refresh', async () => {
  await open('?live=true');
  await page.getByRole('searchbox').fill('half a tho');
  await system.db.query(`UPDATE worker_repair_totals SET repairs = 5000 WHERE worker = 'hooks'`);
  await expect.poll(shown).toContain('5,023');
  expect(await page.getByRole('searchbox').inputValue()).toBe('half a tho');
  await page.context().setOffline(true);
  await expect.poll(shown).toContain('cannot be refreshed');
  await page.context().setOffline(false);
});

test('with no script, the overview still refreshes', async () => {
  const tab = await logIn({ javaScriptEnabled: false });
  await open('?live=true', tab);
  await tab.waitForEvent('load');
  expect(await tab.title()).toBe('Overview · Hookwarden');
  await tab.close();
});

test.each(['temporal', 'postgres'])(
  'an outage of %s fires on the page and in the API, clears at its end, and stays as history',
  async (service) => {
    await system.proxies[service].down();
    await expect
      .poll(() => read('/alerts'))
      .toMatch(new RegExp(`Firing.*${service} down.*Recovered`));
    expect((await system.api('alerts?firing=true')).body.items).toContainEqual(
      expect.objectContaining({ subject: service, state: 'down' }),
    );
    await system.proxies[service].up();
    await expect.poll(() => read('/alerts')).toMatch(new RegExp(`Recovered.*${service} ok`));
    await expect.poll(() => read('')).not.toMatch(/is down|has failed|failing:/);
  },
);
