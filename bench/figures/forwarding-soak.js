import { startBot } from '../bot.js';
import { sendLoad } from '../load.js';
import { memoryMiB } from '../rig.js';

const MINUTES = 10;
const BURST = 12_000;

/** Full load in bursts that each reach the bot before the next, while autovacuum does as it likes. */
export default async function forwardingSoak({ db, start }) {
  const bot = await startBot();
  const { pid, webhookUrl } = await start('serve', {
    settings: { destinations: [bot.destination()] },
  });
  async function burst() {
    const { startedAt } = await sendLoad(webhookUrl, { count: BURST });
    await bot.arrived(BURST);
    return performance.now() - startedAt;
  }
  await burst();
  await db.query('ANALYZE');
  const rates = [];
  while (rates.length < MINUTES) {
    let [count, busyMs] = [0, 0];
    for (const endsAt = performance.now() + 60_000; performance.now() < endsAt; count += BURST)
      busyMs += await burst();
    rates.push(Math.round((1000 * count) / busyMs));
  }
  console.error(JSON.stringify(rates));
  const [first, last] = [rates[0], rates.at(-1)];
  const peakMB = Math.round(memoryMiB(pid).peak * 1.048576);
  return [
    [
      `From the POST to the bot, in minute ${MINUTES}`,
      `${last} a second, ${Math.round((100 * last) / first)}% of minute 1`,
      'at least 90%',
      last >= 0.9 * first,
    ],
    ['Memory of serve meanwhile', `peak ${peakMB} MB`, 'under 500 MB', peakMB < 500],
  ];
}
