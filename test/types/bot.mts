// Compiled against the installed `hookwarden-client`, and run, by scripts/check-install.js.
import assert from 'node:assert/strict';
import { connect, type BotHandler } from 'hookwarden-client';
import { testHandler } from 'hookwarden-client/testing';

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

const client = await connect();
// @ts-expect-error Only `hookwarden` steers loops.
same(client.trigger);
const stop = new AbortController();
await client.bots.run('typed', { signal: stop.signal }, async (context) => {
  console.log((await handler(context))?.note);
  stop.abort();
});
