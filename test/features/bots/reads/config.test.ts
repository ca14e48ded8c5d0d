import { expect, test } from 'vitest';
import { z } from 'zod';
import { parseConfig } from '../../../../src/features/bots/reads/config-file.js';
import { READS } from '../../../../src/contracts/reads.js';
import { openWritingBots } from '../../../support/writing-bots.js';

const PATH = '.github/bot.yml';

/** With a bot that wants the label which its config names. */
async function withConfig(text, schema) {
  const bots = await openWritingBots();
  if (text !== undefined) bots.repository.contents[PATH] = text;
  const seen = [];
  const start = () =>
    bots.run('bot', {}, async ({ config }) => {
      seen.push(await config('bot.yml', schema));
      return { want: { labels: [seen.at(-1)?.label ?? 'default'] } };
    });
  async function pushFile(text, repository = bots.repository, path = PATH) {
    repository.contents[path] = text;
    await bots.send('push', repository, {
      ref: 'refs/heads/main',
      commits: [{ modified: [path] }],
    });
    await bots.recheck();
  }
  return { ...bots, seen, start, pushFile };
}

test("a config comes from the repository or else its owner's, and a push that changes it wakes its readers", async () => {
  const {
    github,
    pull,
    seen,
    start,
    pushFile,
    requests,
    addBot,
    drain,
    written,
    db,
    recheck,
    repository,
  } = await withConfig();
  await addBot('other');
  start();
  await expect.poll(() => pull.labels).toEqual(['default']);
  await pushFile('{ "label": "owner" }', github.addRepository('acme/.github'));
  await expect.poll(() => pull.labels).toEqual(['owner']);
  await pushFile(Buffer.from('\ufefflabel: own\r\n', 'utf16le'));
  await expect.poll(() => pull.labels).toEqual(['own']);
  await written();
  await drain('other');
  requests();
  await pushFile('Hello', repository, 'README.md');
  expect(requests()).toEqual([]);

  // Its push is dropped.
  repository.contents[PATH] = 'label: own\nmore: 1';
  await db.query('UPDATE bot_reads SET expires_at = now(), recheck_at = now()');
  await recheck();
  await expect
    .poll(() => seen)
    .toEqual([undefined, { label: 'owner' }, { label: 'own' }, { label: 'own', more: 1 }]);
  expect(await drain('other')).toEqual([]);
});

test.each([
  ['broken', 'a: 1\nlabel: [x\n', undefined, /\.github\/bot\.yml in acme\/api, line 3/],
  [
    'against its schema',
    'a: 1\nlabel: 7\n',
    z.object({ label: z.string() }),
    /bot\.yml in acme\/api, line 2: label: .*string/,
  ],
])(
  "a config that is %s writes nothing, and is the repository's problem",
  async (_name, text, schema, words) => {
    const { pull, open, start, why, sdk, pushFile } = await withConfig(text, schema);
    for (let count = 0; count < 5; count++) await open();
    const { errors } = start();
    await expect.poll(() => errors.length).toBe(6);
    await expect
      .poll(() => sdk.bots.get('bot'))
      .toMatchObject({
        state: 'ok',
        running: 0,
        backlog: 0,
        failures: 0,
        detail: expect.stringMatching(words),
      });
    expect([await why(), pull.labels]).toEqual([expect.stringMatching(words), []]);
    await pushFile('label: mended');
    await expect.poll(() => pull.labels).toEqual(['mended']);
  },
);

test.each([403, 404])('a %d for every file is not taken for no config', async (status) => {
  const { github, start, why, seen } = await withConfig('label: hidden');
  github.addFault({ path: /\/contents/, status });
  start();
  await expect.poll(why).toMatch(/bot\.yml in acme\/api: it cannot be read/);
  expect(seen).toEqual([]);
});

test('a push while GitHub answers leaves nothing stale', async () => {
  const { github, pull, repository, start, send, recheck } = await withConfig('label: old');
  const during = () => (
    (repository.contents[PATH] = 'label: new'),
    send('push', repository, { ref: 'refs/heads/main' })
  );
  github.addFault({ path: /bot\.yml/, times: 1, during });
  start();
  await expect.poll(async () => (await recheck(), pull.labels)).toEqual(['new']);
});

test('a file in a folder needs contents:read', async () => {
  const { act, hold } = await openWritingBots({ permissions: {} });
  expect(await act('config', await hold(), { name: 'workflows/ci.yml' })).toMatchObject({
    status: 403,
    detail: expect.stringContaining('contents:read'),
  });
});

test.each(['../a.yml', 'a/../../b', '/a.yml', '..\\a', '%2e%2e/a', 'a?ref=x', '', '.'])(
  'the name %j is refused',
  (name) => expect(READS.config.input.safeParse({ name }).success).toBe(false),
);

test.each([
  ['', { value: null }],
  ['{\n\t"a": [1, 2]\n}', { value: { a: [1, 2] } }],
  ['base: &b { x: 1 }\nown: { <<: *b }', { value: { base: { x: 1 }, own: { x: 1 } } }],
  ['a: 1\na: 2', { problem: expect.stringMatching(/^line 2/) }],
  ['a: 1\nb: *none', { problem: expect.stringMatching(/^line 2/) }],
  ['a: &a [ *a ]', { problem: expect.stringMatching(/^line 1/) }],
])('%j gives %j', (text, expected) => expect(parseConfig(text)).toEqual(expected));
