// Compiled against the installed `hookwarden-client`, and run, by scripts/check-install.js.
import assert from 'node:assert/strict';
import { connect, type BotHandler, type Want } from 'hookwarden-client';
import { testHandler } from 'hookwarden-client/testing';
import { z } from 'zod';

const same = <Type,>(value: Type) => value;

const handler: BotHandler = async ({ pullRequest, checks, reviews, step }) => {
  const { owner, repo, number, title, headSha } = pullRequest;
  same<[string, string, number, string, string]>([owner, repo, number, title, headSha]);
  // @ts-expect-error A misspelt conclusion.
  checks.some(({ conclusion }) => conclusion === 'sucess');
  // @ts-expect-error Only GitHub's API writes it in capitals.
  reviews.some(({ state }) => state === 'APPROVED');
  // @ts-expect-error A merged one is `closed`.
  same(pullRequest.state === 'merged');

  const stored = await step('t', async () => ({ at: new Date(0), ids: [1n], size: 2 }));
  assert.deepEqual(same<{ at: string; ids: string[]; size: number }>(stored), {
    at: '1970-01-01T00:00:00.000Z',
    ids: ['1'],
    size: 2,
  });
  // @ts-expect-error It has been through JSON.
  same<Date>(stored.at);
  return { note: `${owner}/${repo}#${number}` };
};

assert.equal((await testHandler(handler)).result.note, 'acme/api#1');

const labeller: BotHandler = async ({ files, config, commands, permission, mergeability }) => {
  const areas = await config('areas.yml', z.record(z.string(), z.array(z.string())));
  // @ts-expect-error There may be no such file.
  same<Record<string, string[]>>(areas);
  const unchecked = await config('areas.yml');
  // @ts-expect-error Without a schema, it is unknown.
  same<object | undefined>(unchecked);
  // @ts-expect-error GitHub's API calls it so, and Hookwarden `write`.
  same((await permission('mona')) === 'push');
  // @ts-expect-error They may be unknown.
  same<unknown[]>((await mergeability()).requiredChecks);

  const paths = (await files()).map(({ path }) => path);
  const labels = Object.entries(areas ?? {})
    .filter(([, folders]) => folders.some((folder) => paths.some((it) => it.startsWith(folder))))
    .map(([label]) => label);
  const addLabels = commands.filter(({ isNew }) => isNew).map(({ args }) => args);
  return { want: { labels, addLabels, comments: { summary: null } } };
};

same<Want>({ checks: { size: { conclusion: 'success' } }, merge: { method: 'squash' } });
// @ts-expect-error A misspelt field.
same<Want>({ lables: [] });
// @ts-expect-error A misspelt conclusion.
same<BotHandler>(() => ({ want: { checks: { size: { conclusion: 'sucess' } } } }));
// @ts-expect-error To merge is a wish of its own.
same<BotHandler>(() => ({ want: { state: 'merged' } }));

const { writes } = await testHandler(labeller, {
  files: ['docs/a.md'],
  config: { 'areas.yml': { docs: ['docs/'], ci: ['.github/'] } },
  commands: ['/label bug'],
});
assert.deepEqual(writes, [
  { field: 'labels', key: '', value: ['docs'] },
  { field: 'addLabels', key: 'bug', value: 'bug' },
  { field: 'comments', key: 'summary', value: null },
]);
await assert.rejects(testHandler(labeller, { config: { 'areas.yml': { docs: 1 } } }), /docs/);

const client = await connect();
// @ts-expect-error Only `hookwarden` steers loops.
same(client.trigger);
const stop = new AbortController();
await client.bots.run('typed', { signal: stop.signal }, async (context) => {
  console.log((await handler(context))?.note);
  stop.abort();
});
