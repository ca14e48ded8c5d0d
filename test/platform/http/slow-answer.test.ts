import Fastify from 'fastify';
import { expect, test } from 'vitest';
import { whenAborted } from '../../../src/platform/deadline.js';
import { sendSlowAnswer } from '../../../src/platform/http/slow-answer.js';
import { onFinished } from '../../support/services.js';

async function serve(work) {
  const app = Fastify({ forceCloseConnections: true });
  app.get('/', (_request, reply) => sendSlowAnswer(reply, 5, work));
  onFinished(() => app.close());
  return app.listen({ host: '127.0.0.1', port: 0 });
}

test('a slow answer begins before the work ends, and is still JSON', async () => {
  let finish;
  const response = await fetch(await serve(() => new Promise((resolve) => (finish = resolve))));
  finish({ held: 1 });
  expect(await response.json()).toEqual({ held: 1 });
});

test('work that fails late cuts the answer off', async () => {
  let fail;
  const response = await fetch(
    await serve(() => new Promise((_resolve, reject) => (fail = reject))),
  );
  fail(new Error('late'));
  await expect(response.json()).rejects.toThrow();
});

test('a caller who hangs up ends the work', async () => {
  let given;
  const url = await serve((signal) => whenAborted((given = signal)).then(() => ({})));
  const caller = new AbortController();
  await fetch(url, { signal: caller.signal });
  expect(given.aborted).toBe(false);
  caller.abort();
  await expect.poll(() => given.aborted).toBe(true);
});
