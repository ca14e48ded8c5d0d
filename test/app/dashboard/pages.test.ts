import { beforeAll, describe, expect, test } from 'vitest';
import {
  addAwkwardData,
  addSampleData,
  AWKWARD_PAGES,
  LISTS,
  SAMPLE_PAGES,
} from '../../support/sample-data.js';
import { createSystem } from '../../support/system.js';
import { loggedIn } from '../../support/visitor.js';

let system, user;

beforeAll(async () => {
  const destinations = [{ name: 'bot', url: 'http://127.0.0.1:1/', secretEnv: 'BOT_SECRET' }];
  system = await createSystem({
    loops: [],
    settings: { destinations, workers: { certificates: { targets: ['hooks.example.com:443'] } } },
    env: { BOT_SECRET: 'secret' },
  });
  await system.start('server');
  user = await loggedIn(system);
});

const store = (id, body, encoding = 'json') =>
  system.db.query(
    `INSERT INTO github_deliveries (id, event, state, encoding, body) VALUES ($1, 'push', 'applied', $2, $3)`,
    [id, encoding, Buffer.from(body)],
  );

test.each([
  ['', 'Received 0 in the last hour'],
  ['/deliveries', 'Point a GitHub webhook'],
  ['/idle-pull-requests', 'when your bot has finished'],
  ['/jobs', 'workflow_job'],
  ['/runs', 'workflow_run'],
  ['/issues', 'from polling'],
  ['/schedules', 'hookwarden project add'],
  ['/certificates', 'not probed yet'],
  ['/destinations', 'Retry makes all pending'],
  ['/alerts', 'No alert is firing'],
  ['/workers/service', 'No run yet'],
  ['/workers/issue-poller', 'a loop for each repository'],
])('with empty tables, /dashboard%s says "%s"', async (path, words) => {
  await expect.poll(async () => (await user.open(path)).text).toContain(words);
});

test('a signal to a loop that is not running is a conflict', async () => {
  const response = await fetch(`${system.addresses.adminUrl}/api/v1/workers/service/pause`, {
    method: 'POST',
    headers: { authorization: `Bearer ${system.variables.ADMIN_TOKEN}` },
  });
  expect(await response.json()).toMatchObject({
    status: 409,
    detail: expect.stringContaining('worker:service is not running'),
  });
});

describe('with rows', () => {
  beforeAll(async () => {
    await addSampleData(system.db);
    await addAwkwardData(system.db);
  });

  test.each([
    [
      '/deliveries?repository=ACME/storefront&state=&event=',
      /pull_request.opened sample acme\/storefront applied/,
    ],
    ['/bots/auto-merge', /acme\/api#412 no event succeeded waiting for lint/],
    ['/bots/auto-merge?failed=true', /Nothing matches/],
    ['/bots/awkward', /Failing subjects.*Read it in full.*Run again/],
    ['/bot-calls/412', /auto-merge on acme\/api#412.*bots export 412/],
    ['/pull-requests/412', /Run again.*The bot auto-merge succeeded waiting for lint/],
    ['/deliveries?id=SAMPLE', /pull_request.opened sample/],
    ['/deliveries/SaMPLE', /Received from GitHub/],
    ['/deliveries?id=+sample+', /pull_request.opened sample/],
    ['/deliveries?source=relay', /Nothing matches/],
    ['/deliveries/sample', /Received from GitHub.*Applied to the state tables.*"action": "opened"/],
    ['/idle-pull-requests', /#413 due 0 of.*#412 due 2 of.*#411 waiting/],
    ['/jobs?runId=71', /Unit tests Nightly build acme\/api queued/],
    ['/jobs/81', /Nothing will happen: .*stale-queued-jobs is disabled/],
    ['/runs?conclusion=failure', /Nightly build #208.*failure/],
    ['/issues?kind=bug', /Items vanish after logging in. model-labelled by llama3.2/],
    ['/schedules', /reports .* 1 task 1 failed/],
    ['/schedules/reports', /daily at 06:00.*214 rows The mail server refused <ops@example.com> /],
    ['/certificates', /hooks.example.com:443 Example CA ok/],
    ['/alerts', /Recovered.*It was renewed/],
    ['/search?thing=https://github.com/acme/api/pull/412', /acme\/api#412.*What happens next/],
    ['/search?thing=sample', /Timeline and payload/],
  ])('/dashboard%s shows %s', async (path, pattern) => {
    expect(await user.open(path)).toMatchObject({
      status: 200,
      text: expect.stringMatching(pattern),
    });
  });

  test.each([
    ['/deliveries?repository=api', 400, 'must be owner/name'],
    ['/deliveries?cursor=x', 400, 'The cursor is not one'],
    ['/deliveries?event=%00', 400, 'cannot be used'],
    ['/search?thing=what+now', 200, 'owner/repo#123'],
    ['?range=1y', 400, 'range'],
    ['/deliveries/unheard-of', 404, 'No stored delivery'],
    ['/jobs/5', 404, 'No job'],
    ['/workers/servce', 404, 'no such worker'],
    ['/schedules/nothing', 404, 'no project'],
    ['/nothing', 404, 'no such page'],
  ])('/dashboard%s gets %i and a page that says "%s"', async (path, status, words) => {
    const page = await user.open(path);
    expect([page.status, page.headers.get('content-type')]).toEqual([
      status,
      'text/html; charset=utf-8',
    ]);
    expect(page.text).toContain(words);
  });

  test("other people's text stays text, and only http(s) URLs become links", async () => {
    const echoing = '/jobs?label="><img src=x>';
    for (const path of [...LISTS, ...SAMPLE_PAGES, ...AWKWARD_PAGES, echoing]) {
      const { status, html, links } = await user.open(path);
      expect([path, status]).toEqual([path, 200]);
      expect(html).not.toMatch(/<img src=x|<b>["?]|<script|<style|\sstyle=/);
      expect(links.filter((link) => !/^(\/dashboard|#content|https:\/\/)/.test(link))).toEqual([]);
    }
    const page = await user.open(AWKWARD_PAGES[0]);
    expect(page.text).toContain('<img src=x');
    expect(page.links).toContain('https://example.com/?q="><b>');
    expect((await user.open('/deliveries?state=dead')).links).toContain(
      `/dashboard${AWKWARD_PAGES[0]}`,
    );
  });

  test('the next page keeps the filter, and repeats no row', async () => {
    const rowsOf = ({ links }) => links.filter((link) => link.startsWith('/dashboard/deliveries/'));
    const first = await user.open('/deliveries?event=check_run');
    const second = await user.request(first.links.find((link) => link.includes('cursor=')));
    expect(new Set([...rowsOf(first), ...rowsOf(second)]).size).toBe(100);
    expect(second.text).not.toContain('workflow_job');
  });

  test('a 25 MB payload is shown cut, and downloads whole', async () => {
    const body = JSON.stringify({ first: 'shown', filler: 'x'.repeat(25e6), last: 'not shown' });
    await store('large', body);
    const page = await user.open('/deliveries/large');
    expect(page.text).toMatch(/only the start of 25.0 MB.*"first": "shown"/);
    expect(page.html.length).toBeLessThan(200_000);
    const { html, headers } = await user.open('/deliveries/large/payload');
    expect(html === body).toBe(true);
    expect(headers.get('content-disposition')).toBe('attachment; filename="large.json"');
  });

  test("a form's payload is shown decoded", async () => {
    await store('form', `payload=${encodeURIComponent('{"zen":"a & b"}')}`, 'form');
    expect((await user.open('/deliveries/form')).text).toContain('"zen": "a & b"');
  });

  test('a delivery is forwarded again or replayed, and a stale button says why it did nothing', async () => {
    await store('again', '{}');
    await system.db.query(
      `INSERT INTO forwards (delivery_id, destination, state) VALUES ('again', 'bot', 'set_aside')`,
    );
    const [page, stale] = [
      await user.open('/deliveries/again'),
      await user.open('/deliveries/again'),
    ];
    expect((await user.press(page, 'Forward again')).text).toContain('Queued for bot');
    expect((await system.deliveryRow('again')).state).toBe('applied');

    expect((await user.press(page, 'Replay')).text).toMatch(
      /will be applied.*State pending.*Replayed/,
    );
    expect((await user.open('/deliveries/again')).text).not.toContain('will be applied');
    expect(await user.press(stale, 'Replay')).toMatchObject({
      status: 409,
      text: expect.stringContaining('It is pending'),
    });
  });

  test('a project is paused and resumed', async () => {
    const paused = await user.press(await user.open('/schedules'), 'Pause reports');
    expect(await system.db.query('SELECT paused FROM projects')).toEqual([{ paused: true }]);
    await user.press(paused, 'Resume reports');
    expect(await system.db.query('SELECT paused FROM projects')).toEqual([{ paused: false }]);
  });

  test('a firing alert keeps the overview from saying that all is well', async () => {
    await system.db.query(
      `UPDATE alert_subjects SET state = 'expired', severity = 'critical' WHERE subject LIKE 'certificate:%'`,
    );
    await expect
      .poll(async () => (await user.open()).text)
      .toMatch(/needs attention.* firing. .*certificate:hooks/);
    expect((await user.open('/alerts')).text).toMatch(/Firing.*expired critical.*Recovered/);
  });
});
