import { expect, it } from 'vitest';
import { createLogger } from '../../../src/platform/log.js';
import { consumeWindow } from '../../../src/runtime/windows/consume-window.js';
import { publishRaw, queueState } from '../../support/broker.js';
import { startProxy } from '../../support/proxy.js';
import { createVhost } from '../../support/services.js';
import { waitFor } from '../../support/wait.js';

const HOUR = 3_600_000;

function consume(
  url,
  handle,
  {
    closeMargin = 0,
    reconnectDelay = 10,
    leftMs = HOUR,
    log = createLogger('silent'),
    trigger = 'once',
    sweep = undefined,
  } = {},
) {
  const step = {
    run: { trigger },
    log,
    signal: new AbortController().signal,
    saveProgress: () => undefined,
  };
  const config = {
    env: { AMQP_URL: [url] },
    settings: { queues: { closeMargin, reconnectDelay, sweepInterval: HOUR } },
  };
  return consumeWindow(
    step,
    config,
    { deadlineMs: Date.now() + leftMs, lengthMs: 100 * HOUR },
    { queue: 'github', prefetch: 5, handle, sweep },
  );
}
const consuming = (url) =>
  waitFor(async () => (await queueState(url, 'github')).consumerCount === 1);

it('handles and acknowledges a message that comes inside the margin, and then closes', async () => {
  const url = await createVhost();
  const window = consume(url, async (messages) => messages.length, { closeMargin: 2 * HOUR });
  await consuming(url);
  await publishRaw(url, 'github', 'late');
  expect((await window).consumed).toBe(1);
  expect(await queueState(url, 'github')).toMatchObject({ messageCount: 0, consumerCount: 0 });
});

it('leaves a message with the broker if handling it fails', async () => {
  const url = await createVhost();
  const window = consume(url, () => Promise.reject(new Error('no commit'))).catch(String);
  await consuming(url);
  await publishRaw(url, 'github', 'kept');
  expect(await window).toContain('no commit');
  await expect.poll(async () => (await queueState(url, 'github')).messageCount).toBe(1);
});

it('tries a failed connect once more, and goes on if that works', async () => {
  const url = await createVhost();
  const proxy = await startProxy(url);
  await proxy.down();
  const log = { warn: () => void proxy.up() };
  const window = consume(proxy.url, async () => 1, {
    log,
    reconnectDelay: 500,
    closeMargin: 2 * HOUR,
  });
  await consuming(url);
  await publishRaw(url, 'github', 'one');
  expect((await window).consumed).toBe(1);
});

it('fails if it never connects, even when the window ends first', async () => {
  const proxy = await startProxy(await createVhost());
  await proxy.down();
  await expect(
    consume(proxy.url, async () => 0, { leftMs: 0, reconnectDelay: 100 }),
  ).rejects.toThrow('ECONNREFUSED');
});

it.each(['down', 'hang'])(
  'in a loop, sweeps at the start and the end, and passes, with the broker in the state "%s"',
  async (outage) => {
    const proxy = await startProxy(await createVhost());
    await proxy[outage]();
    const found = [2, 0, 3];
    const sweep = async () => found.shift();
    const outcome = await consume(proxy.url, async () => 0, { trigger: 'loop', sweep, leftMs: 0 });
    expect(outcome.consumed).toBe(5);
    if (outage === 'down') expect(outcome.brokerError).toContain('ECONNREFUSED');
  },
);

it('in a loop with no sweep, fails at the end of a window that has no broker', async () => {
  const proxy = await startProxy(await createVhost());
  await proxy.down();
  await expect(consume(proxy.url, async () => 0, { trigger: 'loop', leftMs: 100 })).rejects.toThrow(
    'ECONNREFUSED',
  );
});

it('in a loop with no sweep, fails at once if the broker refuses the login', async () => {
  const url = Object.assign(new URL(await createVhost()), { password: 'wrong' }).href;
  await expect(consume(url, async () => 0, { trigger: 'loop' })).rejects.toThrow('refused');
});
