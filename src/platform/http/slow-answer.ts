import { PassThrough } from 'node:stream';
import type { FastifyReply } from 'fastify';
import { pause } from '../deadline.js';

/**
 * Answers with JSON that may take minutes. After `quietMs` the answer begins, and a space goes out
 * that often, which JSON allows and which keeps clients and proxies from timing out. A failure
 * after that can only cut the connection. The signal aborts when the caller hangs up.
 */
export async function sendSlowAnswer(
  reply: FastifyReply,
  quietMs: number,
  work: (signal: AbortSignal) => Promise<object>,
): Promise<void> {
  const hungUp = new AbortController();
  reply.raw.once('close', () => hungUp.abort());
  const working = work(hungUp.signal);
  const early = await Promise.race([working, pause(quietMs, hungUp.signal)]);
  if (early) {
    await reply.send(early);
    return;
  }

  const body = new PassThrough();
  body.write(' ');
  const keepAlive = setInterval(() => body.write(' '), quietMs);
  working
    .finally(() => clearInterval(keepAlive))
    .then(
      (result) => body.end(JSON.stringify(result)),
      (error: unknown) => body.destroy(hungUp.signal.aborted ? undefined : (error as Error)),
    );
  await reply.type('application/json').send(body);
}
