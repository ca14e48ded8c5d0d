import { randomBytes } from 'node:crypto';
import { startBot } from '../bot.js';
import { openConnection, request } from '../load.js';
import { memoryMiB, until } from '../rig.js';

/** Each is posted when the one before has its 202. `large` measures the intake under a burst. */
export default async function forwardingLarge({ start }) {
  const bots = await Promise.all([1, 2, 3].map(() => startBot({ delayMs: 200 })));
  const destinations = bots.map((bot, index) => bot.destination(`bot-${index}`));
  const { pid, webhookUrl } = await start('serve', { settings: { destinations } });
  // Hex, so that it compresses no better than a real payload.
  const body = Buffer.from(
    JSON.stringify({ commits: [{ message: randomBytes(10_000_000).toString('hex') }] }),
  );
  const connection = await openConnection(webhookUrl);
  const startedAt = performance.now();
  for (let sent = 0; sent < 20; sent++) {
    const { status } = await connection.post(request('push', body));
    if (status !== 202) throw new Error(`A delivery got ${status}.`);
  }
  connection.close();
  await until('all posts', () => bots.every(({ arrivals }) => arrivals.size === 20));
  const seconds = Math.round((performance.now() - startedAt) / 1000);
  const peakMB = Math.round(memoryMiB(pid).peak * 1.048576);
  return [
    [
      'Twenty 20 MB deliveries to three destinations',
      `peak ${peakMB} MB, in ${seconds} s`,
      'under 800 MB',
      peakMB < 800,
    ],
  ];
}
