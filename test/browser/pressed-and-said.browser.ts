import { readFileSync } from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { eventEnvelope, jobBody } from '../../src/dev/github/bodies.js';
import { startEndpoint } from '../support/endpoint.js';
import { startGitHub } from '../support/github.js';
import { addSampleData, LISTS, SAMPLE_PAGES } from '../support/sample-data.js';
import { createSystem, TOKEN } from '../support/system.js';
import { launchChromium } from './chromium.js';

let system, browser, page, github, bot, job;

const open = (path, tab = page) => tab.goto(`${system.addresses.adminUrl}/dashboard${path}`);
const shown = async (tab = page) => (await tab.locator('main').innerText()).replace(/\s+/g, ' ');
const read = (path, tab = page) => open(path, tab).then(() => shown(tab));

async function press(name, tab = page) {
  await Promise.all([
    tab.waitForEvent('load'),
    tab.getByRole('button', { name, exact: true }).click(),
  ]);
  return shown(tab);
}

async function openLogin(context) {
  const tab = await context.newPage();
  await open('', tab);
  return tab;
}

async function logIn(tab) {
  await tab.locator('[name=token]').fill(TOKEN);
  await press('Log in', tab);
  return tab;
}

beforeAll(async () => {
  github = await startGitHub();
  job = github.addJob(github.addRun(github.addRepository('acme/ci')), {
    status: 'queued',
    conclusion: null,
  });
  bot = await startEndpoint(() => ({ status: 401, body: 'Wrong signature' }));
  system = await createSystem({
    proxied: true,
    loops: ['service'],
    env: github.env,
    settings: {
      health: { interval: '200ms' },
      bots: { notConnectedAfter: '1s', lease: '1s' },
      destinations: [{ name: 'our-bot', url: bot.url, secretEnv: 'ADMIN_TOKEN' }],
      workers: { certificates: { targets: ['new.invalid:443'] } },
    },
  });
  await system.start();
  await addSampleData(system.db);
  browser = await launchChromium();
  page = await logIn(await openLogin(await browser.newContext()));
});

test.each([true, false])(
  'a slow double click acts on one row, also where the page has moved (script: %s)',
  async (javaScriptEnabled) => {
    await system.db.query(`UPDATE github_pull_requests SET processing_state = 'PROCESSED'`);
    const tab = await logIn(await openLogin(await browser.newContext({ javaScriptEnabled })));
    await open('/idle-pull-requests', tab);
    const clickFirst = async () => {
      const { x, y } = await tab
        .getByRole('button', { name: /^Retry/ })
        .first()
        .boundingBox();
      await tab.mouse.click(x + 5, y + 5);
    };
    // The next page's clock stands still, so that a slow machine cannot make the second click a late one.
    await (
      await tab.context().newCDPSession(tab)
    ).send('Animation.setPlaybackRate', { playbackRate: 0 });
    await Promise.all([tab.waitForEvent('load'), clickFirst()]);
    const posts = [];
    tab.on('request', (request) => request.method() === 'POST' && posts.push(request.url()));
    await clickFirst();
    await open('/idle-pull-requests', tab);
    const retried = await system.db.query(
      `SELECT FROM github_pull_requests WHERE processing_state = 'IDLE'`,
    );
    expect([posts, retried.length]).toEqual([[], 1]);
  },
);

test('Log out works in the first of two tabs, and ends a copy of the cookie on every server, also in an outage', async () => {
  const context = await browser.newContext();
  const [first, second] = [await openLogin(context), await openLogin(context)];
  await logIn(first);
  await logIn(second);
  const cookie = (await context.cookies()).map(({ name, value }) => `${name}=${value}`).join('; ');
  const own = { ...system.addresses };
  await system.start('server');
  const servers = [own.adminUrl, system.addresses.adminUrl];
  Object.assign(system.addresses, own);
  const statuses = () =>
    Promise.all(
      servers.map(async (url) => (await fetch(`${url}/dashboard`, { headers: { cookie } })).status),
    );
  expect(await statuses()).toEqual([200, 200]);
  expect(await press('Log out', first)).toContain('Log in');
  await expect.poll(statuses).toEqual([401, 401]);

  await system.proxies.postgres.down();
  expect(await statuses()).toEqual([401, 401]);
  expect(await shown(await logIn(first))).toContain('PostgreSQL is down');
  await system.proxies.postgres.up();
  await expect.poll(() => read('')).not.toContain('is down');
});

test("a job's page says what why says, and has it looked up now", async () => {
  const payload = {
    action: 'queued',
    workflow_job: jobBody(job),
    ...eventEnvelope(job.run.repository),
  };
  await system.delivery((await system.post('workflow_job', payload)).id);
  await system.db.query(`UPDATE runner_jobs SET next_check_at = now() + interval '5 min'`);
  const { next } = (await system.api(`why?thing=acme/ci/actions/runs/${job.run.id}/job/${job.id}`))
    .body;
  expect(await read(`/jobs/${job.id}`)).toContain(
    next.find(({ worker }) => worker === 'stale-queued-jobs').what,
  );
  Object.assign(job, { status: 'completed', conclusion: 'failure' });
  expect(await press('Look up now this job')).toMatch(
    /GitHub says completed \(failure\).*Status completed/,
  );
});

test.each([
  ['temporal', 'Temporal is down.'],
  ['rabbitmq', 'RabbitMQ is down.'],
])('every page has one banner while %s is down', async (service, words) => {
  await system.proxies[service].down();
  await expect.poll(() => read('/jobs')).toContain(words);
  for (const path of [...LISTS, ...SAMPLE_PAGES, '/no-such-page']) {
    await open(path);
    expect([path, await page.locator('#outage').allInnerTexts()]).toEqual([
      path,
      [expect.stringContaining(words)],
    ]);
  }
  if (service === 'temporal')
    expect(await read('/workers/service')).toContain('None while Temporal is down');
  await system.proxies[service].up();
  await expect.poll(() => read('/jobs')).not.toContain(words);
});

test('a bot that never connected says so, and the overview links to it', async () => {
  await system.api('bots', { method: 'POST', body: { name: 'absent' } });
  await expect.poll(() => read('')).toContain('The bot absent is not connected');
  await page.getByRole('link', { name: 'The bot absent is not connected' }).click();
  expect(await shown()).toContain('not connected It has never connected');
});

test('a task that failed stays failed while it runs again, and a paused project shows no times', async () => {
  await system.db
    .query(`UPDATE project_runs SET outcome = 'running'; UPDATE project_tasks SET failure = 'exited with code 1';
    UPDATE project_jobs SET due_at = now() - interval '1 hour'`);
  expect(await read('/schedules')).toMatch(/reports.* failed 1 task 1 failed/);
  await press('Pause reports');
  expect(await read('/schedules/reports')).not.toMatch(/overdue|06:00:00/);
});

test('the certificates are those of the settings', async () => {
  expect(await read('/certificates')).toMatch(
    /^(?!.*hooks.example.com).*new.invalid:443 not probed yet/,
  );
});

test('a test that a destination refuses is a failure, with the answer', async () => {
  await open('/destinations');
  await press('Test our-bot');
  expect(await page.getByRole('alert').innerText()).toMatch(
    /failed.*answered 401.*Wrong signature/,
  );
});

test('an approval of an older commit names it, and is not green', async () => {
  await system.db.query(`UPDATE github_pull_requests SET head_sha = 'bbbbbbbbbb' WHERE id = 411;
    INSERT INTO github_reviews (id, pull_request_id, author, state, commit_id) VALUES (1, 411, 'ann', 'approved', 'aaaaaaaaaa')`);
  expect(await read('/pull-requests/411')).toContain('ann approved the older commit aaaaaaa');
  expect(await page.locator('.timeline .badge.good').count()).toBe(0);
});

test('a form has its JSON and its signed bytes to download, and the start of its GUID finds it', async () => {
  const form = `payload=${encodeURIComponent('{"zen":"a b"}')}`;
  const { id } = await system.post('ping', form, {
    headers: { 'content-type': 'application/x-www-form-urlencoded' },
  });
  await open(`/search?thing=${id.slice(0, 13)}`);
  await page.getByRole('link', { name: 'ping' }).click();
  const download = async (name) => {
    const [file] = await Promise.all([
      page.waitForEvent('download'),
      page.getByRole('link', { name }).click(),
    ]);
    return readFileSync(await file.path(), 'utf8');
  };
  expect([await download('decoded JSON'), await download('signed form')]).toEqual([
    '{"zen":"a b"}',
    form,
  ]);
});

test('a problem and its alert link to where it is fixed', async () => {
  await system.delivery((await system.post('push', 'not JSON')).id, 'dead');
  await expect.poll(() => read('/alerts')).toContain('dead-deliveries');
  await page.getByRole('link', { name: 'dead-deliveries' }).click();
  expect(await shown()).toContain('not valid JSON');
  await open('/destinations');
  await page.locator('td[data-label=Backlog] a').click();
  expect(page.url()).toContain('destination=our-bot&forward=pending');
});
