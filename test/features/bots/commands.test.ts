import { expect, test } from 'vitest';
import { parseCommands } from '../../../src/core/state/snapshots/commands.js';
import { timestamp } from '../../../src/dev/github/state.js';
import { openWritingBots } from '../../support/writing-bots.js';

const options = {
  commands: { hold: 'write', unhold: 'write', retest: 'author' },
  wakeOn: ['pull_request'],
};
const inSeconds = (seconds) => timestamp(Date.now() + seconds * 1000);
const linesOf = (claims) =>
  claims.flatMap(({ commands }) => commands.map(({ name, isNew }) => (isNew ? `${name}!` : name)));

test.each([
  ['/hold', ['hold']],
  ['Thanks\r\n  /Hold  until Monday \r\n/retest', ['hold until Monday', 'retest']],
  ['Please /hold\n/usr/bin/env\n/hold!', []],
  ['> /hold\n\n    /hold\n\t/hold\n`/hold`', []],
  ['```sh\n/hold\n~~~\n/hold\n```\n/retest', ['retest']],
  ['````\n```\n/hold\n````', []],
  ['~~~\n/hold', []],
  ['- ```\n  /hold\n  ```\n/retest', ['retest']],
  ['```a``` and `<pre>`\n/hold', ['hold']],
  [
    '<!--\n/hold\n-->\n<pre>\n/hold\n</pre>\n<blockquote>\n/hold\n</blockquote>\n<!-- a -->\n/retest',
    ['retest'],
  ],
])('%j has the commands %j', (body, lines) =>
  expect(parseCommands(body).map(({ name, args }) => `${name} ${args}`.trim())).toEqual(lines),
);

test("commands are state, in GitHub's order, and new until a call that saw them has succeeded", async () => {
  const { say, announce, drain, claim, act, elapse } = await openWritingBots({ options });
  await drain();
  const dropped = await say('/hold for now', { dropped: true, created_at: inSeconds(1) });
  await say('/unhold\n/other', { created_at: inSeconds(2) });
  const [failing] = await claim();
  await act('release', failing, { error: 'Boom' });
  await elapse('1 hour');
  const [running] = await claim();
  await announce(dropped);
  await act('finish', running);
  const [last] = await drain();
  expect(linesOf([failing, running, last])).toEqual(['unhold!', 'unhold!', 'hold!', 'unhold']);
  expect(last.commands[0]).toEqual({
    ...{ id: `${dropped.id}-1`, name: 'hold', args: 'for now', author: 'hubot', isNew: true },
    createdAt: new Date(dropped.created_at).toISOString(),
  });
});

test('one from before the bot, or before it asked for that name, is not new', async () => {
  const { say, addBot, drain, register, hold, db } = await openWritingBots({ options });
  await say('/hold\n/approve');
  await addBot('late', {}, options);
  expect(linesOf(await drain('late'))).toEqual(['hold']);
  await drain();
  await db.query('UPDATE bots SET last_success_at = now()');
  await register('bot', { commands: { approve: 'write' } });
  expect(linesOf([await hold()])).toEqual(['hold', 'approve']);
});

test('the permission and the text are judged once, and why says what is left out', async () => {
  const { say, announce, drain, why, repository, github, db, want, hold } = await openWritingBots({
    options,
  });
  const own = await say('/hold\n/retest', { author: 'mona', role: 'read' });
  const kept = await say('/hold', { author: 'ann' });
  const plain = await say('Hello');
  expect(linesOf(await drain())).toEqual(['retest!', 'hold!']);
  expect(await why()).toContain(
    'bot is not given /hold from mona, who had the permission read: it needs write',
  );

  repository.collaborators.set(github.user('mona'), 'admin').set(github.user('ann'), 'none');
  await db.query('DELETE FROM github_permissions');
  await announce(Object.assign(plain, { body: '/unhold' }), 'edited');
  await announce(Object.assign(own, { body: 'Nothing' }), 'edited');
  await announce(kept, 'deleted');
  await announce(await say('/unhold', { dropped: true }), 'edited');
  await want({ comments: { help: 'Say\n/retest' } });
  expect(linesOf([await hold()])).toEqual(['retest', 'hold']);
});

test("a gap is filled from GitHub's list, where an edited comment holds no command", async () => {
  const { say, drain, db } = await openWritingBots({ options });
  await say('/hold', { dropped: true });
  await say('/unhold', { dropped: true, updated_at: inSeconds(5) });
  await db.query('DELETE FROM github_threads');
  expect([linesOf(await drain()), await drain()]).toEqual([['hold!'], []]);
});

test('a failed look-up delays the call, and in the end shows in health', async () => {
  const { github, say, claim, why, elapse, sdk, db } = await openWritingBots({ options });
  const mend = github.addFault({ path: /permission$/, status: 502 });
  await say('/hold');
  expect([await claim(), await why()]).toEqual([
    [],
    expect.stringMatching(/could not be looked up.*502/),
  ]);
  await db.query(
    `UPDATE bots SET created_at = '2020-01-01'; UPDATE bot_queue SET delayed_since = '2020-01-01'`,
  );
  expect((await sdk.bots.get('bot')).state).toBe('stalled');
  mend();
  await elapse('1 min');
  expect(await claim()).toMatchObject([{ failures: 0, commands: [{ name: 'hold', isNew: true }] }]);
  expect((await sdk.bots.get('bot')).state).toBe('ok');
});

test('without credentials, the association decides', async () => {
  const { say, drain } = await openWritingBots({ options, credentials: 'none' });
  await say('/hold');
  await say('/unhold', { author: 'eve', role: 'none' });
  expect(linesOf(await drain())).toEqual(['hold!']);
});
