import { expect, test } from 'vitest';
import { openWritingBots, textsOf, WRITE } from '../../../support/writing-bots.js';

test('each key has one comment, which is edited in place, made anew if it is deleted, and deleted by null', async () => {
  const { pull, want, requests, announce, drain, addBot } = await openWritingBots();
  await addBot('other');
  await drain('other');
  await want({ comments: { a: 'One', 'b --> c': 'Two' } });
  await want({ comments: { a: 'One', 'b --> c': 'Three' } });
  expect([textsOf(pull), requests().map((it) => it.split(' ')[0])]).toEqual([
    ['One', 'Three'],
    ['POST', 'POST', 'PATCH'],
  ]);
  expect([await drain(), (await drain('other')).length]).toEqual([[], 1]);

  await want({ comments: { a: 'Its own' } }, 'other');
  await announce(pull.comments.shift(), 'deleted');
  await want({ comments: { a: 'One', 'b --> c': null, never: null } });
  expect(textsOf(pull)).toEqual(['Its own', 'One']);
});

test('a marker in anybody’s text fools nothing, and a bot that is added again finds its comment', async () => {
  const { pull, want, say, sdk, addBot } = await openWritingBots();
  await want({ comments: { a: 'Mine' } });
  const [{ body: marked }] = pull.comments;
  await sdk.bots.remove('bot');
  await addBot('bot');
  await addBot('other');
  await say(marked, { author: 'eve', created_at: '2020-01-01T00:00:00Z' });
  await want({ comments: { quote: marked } }, 'other');
  await want({ comments: { a: 'New' } });
  expect(textsOf(pull)).toEqual(['New', 'Mine', marked]);
});

test.each([
  ['its answer is lost', { connection: 'drop' }],
  ['its answer is cut', { connection: 'cut' }],
])('there is one comment although %s, and no webhook comes', async (_name, fault) => {
  const { pull, want, github, requests } = await openWritingBots();
  github.settings.onEvent = undefined;
  github.addFault({ method: 'POST', path: /comments$/, times: 1, ...fault });
  await want({ comments: { a: 'Once' } });
  expect([textsOf(pull), requests(WRITE)]).toEqual([['Once'], ['POST /issues/1/comments']]);
});

test('a request that may still arrive is waited for, and then made again', async () => {
  const { pull, wish, written, github, why, db } = await openWritingBots();
  github.addFault({ method: 'POST', path: /comments$/, times: 1, status: 502 });
  await wish({ comments: { a: 'Once' } });
  await expect.poll(why).toContain('may still arrive');
  expect(pull.comments).toEqual([]);
  await db.query(`UPDATE bot_wishes SET sent = '{"creatingSinceMs": 1}', due_at = now()`);
  await written();
  expect(textsOf(pull)).toEqual(['Once']);
});

test('a subject that comes back after all that was kept of it has expired gets no second comment', async () => {
  const { pull, want, touch, db } = await openWritingBots();
  await want({ comments: { a: 'Before' } });
  for (const table of ['bot_queue', 'github_threads', 'github_comments'])
    await db.query(`DELETE FROM ${table}`);
  await touch(pull, {}, 'reopened');
  await want({ comments: { a: 'After' } });
  expect(textsOf(pull)).toEqual(['After']);
});
