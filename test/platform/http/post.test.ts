import { expect, test } from 'vitest';
import { postAlert } from '../../../src/core/alerts/drain.js';
import { createPinger } from '../../../src/platform/healthchecks/pinger.js';
import { httpPost, NoAnswerError } from '../../../src/platform/http/post.js';
import { createLogger } from '../../../src/platform/log.js';
import { startEndpoint } from '../../support/endpoint.js';

test('a body that never ends fails the post only if it was asked for', async () => {
  const headers = { 'content-length': '9', connection: 'keep-alive' };
  const { url } = await startEndpoint(() => ({ headers, body: 'cut' }));
  const post = { body: '', timeoutMs: 500 };
  const [ignored, asked] = await Promise.all([
    httpPost(url, post),
    httpPost(url, { ...post, maxAnswerBytes: 9 }).catch((error) => error),
  ]);
  expect(ignored).toMatchObject({ ok: true, text: '' });
  expect(asked).toBeInstanceOf(NoAnswerError);
});

test("the caller's abort is not taken for a timeout", async () => {
  const stop = new AbortController();
  const { url } = await startEndpoint(() => (stop.abort('stopped'), 'hang'));
  await expect(httpPost(url, { body: '', timeoutMs: 30_000, signal: stop.signal })).rejects.toBe(
    'stopped',
  );
});

test.each([
  ['120', 120_000],
  ['86400', 3_600_000],
  ['Mon, 01 Jan 2001 00:05:00 GMT', 300_000],
  ['soon', 0],
])('an alert endpoint that says Retry-After: %s gets %i ms', async (asked, retryAfterMs) => {
  const headers = { 'retry-after': asked, date: 'Mon, 01 Jan 2001 00:00:00 GMT' };
  const { url } = await startEndpoint(() => ({ status: 429, headers }));
  expect(await postAlert(url, {}, 30_000, new AbortController().signal)).toMatchObject({
    retryAfterMs,
  });
});

test.each([
  [{ body: 'OK (not found)' }, 'it answered 200 "OK (not found)"'],
  [{ status: 404, body: 'Cannot POST /ping/s3cret' }, 'it answered 404'],
  [
    { status: 301, headers: { location: '/' } },
    'it answered 301, and no redirect is followed. Set the final URL',
  ],
])('a ping that gets %j is reported without a part of its URL', async (reply, words) => {
  const { url } = await startEndpoint(() => reply);
  const pinger = createPinger(30_000, createLogger('silent'));
  pinger.send({ url: `${url}/ping/s3cret`, kind: 'success', runId: '1' });
  await pinger.flush();
  expect(Object.values(pinger.failureCount())).toContain(words);
});
