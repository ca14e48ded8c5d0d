import { expect, test } from 'vitest';
import { testHandler } from '../../../../src/testing.js';
import { adminToken } from '../../../support/bot.js';
import { openBots } from '../../../support/named-bots.js';
import { createFolder, startCli } from '../../../support/process.js';
import { waitFor } from '../../../support/wait.js';
import { openWritingBots } from '../../../support/writing-bots.js';

let ran = 0;

/** It uses every door: reads, a read that fails, a refresh, steps, a step that throws, and octokit in and out of steps. */
async function handler({ pullRequest, files, comments, isMember, refresh, step, octokit, now }) {
  const { owner, repo, number } = pullRequest;
  const paths = (await files()).map(({ path }) => path);
  const member = await isMember('core', 'mona').catch(({ status }) => status);
  const times = (await comments()).map(({ createdAt }) => createdAt.getTime());
  const fresh = (await refresh()).pullRequest.githubCreatedAt.getTime();
  const greet = () =>
    octokit.rest.issues.addLabels({ owner, repo, issue_number: number, labels: ['seen'] });
  const status = await step('greet', async () => (ran++, (await greet()).status));
  const nothing = await step('nothing', () => void ran++);
  const broken = await step('broken', () => Promise.reject(new Error(`No ${ran++}`))).catch(
    ({ message }) => message,
  );
  const pulls = await octokit.paginate(octokit.rest.pulls.list, { owner, repo, per_page: 1 });
  const absent = await octokit.rest.pulls
    .get({ owner, repo, pull_number: 99 })
    .catch(({ status }) => status);
  if (number === 2) throw new Error(`Not ${number}`);
  await octokit.rest.issues.addLabels({ owner, repo, issue_number: number, labels: ['seen'] });
  return {
    note: JSON.stringify([
      paths,
      member,
      times,
      fresh,
      status,
      typeof nothing,
      broken,
      pulls.length,
      absent,
      +now,
    ]),
    wakeAt: Date.now() + 3_600_000,
    want: { labels: ['a'] },
  };
}

/** Two calls on #1, and one that failed on #2. */
async function withCalls() {
  const bots = await openWritingBots({
    settings: { claims: { backoff: { initial: '1h', max: '1h' } } },
  });
  const { sdk, run, open, say, github } = bots;
  await say('Hello');
  await open();
  await bots.stopWriter();
  github.settings.onEvent = undefined;
  const count = (wanted) =>
    waitFor(async () => (await sdk.bots.calls('bot')).items.length === wanted);
  const { end } = run('bot', {}, handler);
  await count(2);
  await sdk.bots.wake('bot', 'acme/api#1');
  await count(3);
  await end();
  github.requests.length = 0;
  ran = 0;
  return bots;
}

const changing = (change) => async (context) => change(await handler(context), context);

test('a replay compares all that a handler does, sends nothing and runs no step', async () => {
  const { sdk, github } = await withCalls();
  const replay = (changed) => sdk.bots.replay('bot', changed, { since: '7d' });
  const changesOf = async (changed) => {
    const { differences, unknown } = await replay(changed);
    return [differences.map(({ subject, changes }) => `${subject} ${changes.join('; ')}`), unknown];
  };
  const twice = (words) => [[`acme/api#1 ${words}`, `acme/api#1 ${words}`], 0];

  expect(await replay(handler)).toEqual({ calls: 3, same: 3, unknown: 0, differences: [] });
  expect(
    await changesOf(changing((result) => ({ ...result, want: { labels: ['a', 'docs'] } }))),
  ).toEqual(twice('labels: +docs'));
  expect(
    await changesOf(changing((result, { step }) => step('new', () => ran++).catch(() => result))),
  ).toEqual(twice('would have run the step "new"'));
  expect(
    await changesOf(
      changing(
        async (result, { octokit }) => (
          await octokit.request('PUT /repos/acme/api/pulls/1/merge'),
          result
        ),
      ),
    ),
  ).toEqual(twice('would have sent PUT /repos/acme/api/pulls/1/merge'));
  expect(await changesOf(changing(() => Promise.reject(new Error('Boom'))))).toEqual(
    twice('would have failed: Boom'),
  );
  expect(
    (await changesOf(changing((result) => ({ ...result, wakeAt: result.wakeAt * 2 }))))[0][0],
  ).toContain('wakeAt');
  expect((await changesOf(() => undefined))[0][0]).toContain('would not have run the step "greet"');
  // Even if the handler swallows the error.
  expect(await changesOf(changing((result, { commits }) => commits().catch(() => result)))).toEqual(
    [[], 2],
  );
  expect(
    await changesOf(
      changing((result, { octokit }) => octokit.request('GET /user').catch(() => result)),
    ),
  ).toEqual([[], 2]);
  expect([ran, github.requests]).toEqual([0, []]);
});

test('the commands list calls, replay a module, and export a call that testHandler takes', async () => {
  const { sdk, adminUrl, open, run, register } = await openBots();
  await register();
  await open();
  const source = (note) =>
    `export default async ({ pullRequest, comments, now }) => { console.log('noise'); return { note: ${note} }; };`;
  const SAME =
    '[pullRequest.githubCreatedAt.getFullYear(), (await comments()).length, +now].join()';
  const cwd = createFolder({
    'same.mjs': source(SAME),
    'other.mjs': source("'other'"),
    'none.mjs': 'export const x = 1;',
    'starts.mjs': `import { connect } from '${new URL('../../../../dist/client.js', import.meta.url)}'; await (await connect()).bots.run('bot', () => {});`,
  });
  const { default: same } = await import(
    `data:text/javascript,${source(SAME).replace("console.log('noise');", '')}`
  );
  const { end } = run('bot', {}, same);
  const call = await waitFor(async () => (await sdk.bots.calls('bot')).items[0]);
  await end();
  const env = { ADMIN_TOKEN: adminToken, ADMIN_PORT: new URL(adminUrl).port };
  const bots = (...args) => startCli(['bots', ...args], { cwd, env }).ended;
  const [log, exported, unchanged, changed, early, none, starts] = await Promise.all([
    bots('log', '--subject', 'acme/api#1', '--since', '2d'),
    bots('export', call.id),
    bots('replay', 'bot', './same.mjs', '--json'),
    bots('replay', 'bot', 'other.mjs', '--since', '7d'),
    bots('replay', 'bot', 'same.mjs', '--since', '2999-01-01'),
    bots('replay', 'bot', 'none.mjs'),
    bots('replay', 'bot', 'starts.mjs'),
  ]);
  expect([log, exported, unchanged, changed, early, none, starts].map(({ code }) => code)).toEqual([
    0, 0, 0, 1, 1, 2, 2,
  ]);
  expect(log.stdout).toMatch(
    /bot {2}acme\/api#1 {2}succeeded, after pull_request.opened\n {4}note: 20/,
  );
  expect(JSON.parse(unchanged.stdout)).toEqual({ calls: 1, same: 1, unknown: 0, differences: [] });
  expect(changed.stdout).toMatch(
    /^1 call on 1 pull request: 0 the same, 1 differ\nacme\/api#1 {2}\w{3} \d\d:\d\d {2}note: /,
  );
  expect(starts.stderr).toContain('isMain');
  expect((await testHandler(same, JSON.parse(exported.stdout))).result.note).toBe(call.note);
});

test('an exported call gives testHandler its reads, its earlier steps and the answers of octokit', async () => {
  const { sdk } = await withCalls();
  const [last] = (await sdk.bots.calls('bot')).items;
  const { result } = await testHandler(handler, await sdk.bots.export(last.id));
  const withoutFailure = (note) => note.replace(/No \d+/, '');
  expect(withoutFailure(result.note)).toBe(withoutFailure(last.note));
});

test('an unchanged handler is the same, whatever its steps do inside and however it fails', async () => {
  const refuse = () =>
    Promise.reject(
      Object.assign(new TypeError('Failed', { cause: new Error('Down') }), { code: 'X' }),
    );
  async function intricate({ step, octokit, mergeability }) {
    const issue = { owner: 'acme', repo: 'api', issue_number: 1 };
    const count = async () => (await octokit.rest.issues.listComments(issue)).data.length;
    await step('outer', async () => {
      await count();
      await step('inner', () => octokit.rest.issues.createComment({ ...issue, body: 'Hi' }));
    });
    const caught = await step('broken', refuse).catch(({ message, code }) => [message, code]);
    const body = JSON.stringify([await count(), caught, await mergeability()]);
    await octokit.rest.issues.createComment({ ...issue, body });
    await octokit.request('GET /user', { request: { fetch: refuse } });
  }
  const { sdk, run } = await openWritingBots({
    settings: { claims: { backoff: { initial: '1h', max: '1h' } } },
  });
  const { end } = run('bot', {}, intricate);
  const call = await waitFor(async () => (await sdk.bots.calls('bot')).items[0]);
  await end();
  expect(call.error).toContain('Down');
  expect(await sdk.bots.replay('bot', intricate)).toMatchObject({ differences: [], same: 1 });
});
