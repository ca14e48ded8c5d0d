import { setTimeout as sleep } from 'node:timers/promises';
import { startBot } from '../bot.js';
import { openConnection, request, sendLoad } from '../load.js';
import { until } from '../rig.js';
import { allApplied } from './throughput.js';

export default async function forwardingBacklog({ db, start }) {
  const bot = await startBot({ delayMs: 50 });
  const { webhookUrl } = await start('serve', { settings: { destinations: [bot.destination()] } });
  await sendLoad(webhookUrl, { count: 24_000 });
  await allApplied(db);
  const connection = await openConnection(webhookUrl);
  const times = [];
  for (let branch = 0; branch < 10; branch++) {
    const push = request('push', Buffer.from(JSON.stringify({ ref: `refs/heads/new-${branch}` })));
    const sentAt = performance.now();
    await connection.post(push);
    times.push((await until('the new subject', () => bot.arrivals.get(push.guid))) - sentAt);
    await sleep(300);
  }
  connection.close();
  const [{ pending }] = await db.query(
    `SELECT count(*)::int AS pending FROM forwards WHERE state = 'pending'`,
  );
  const longestMs = Math.round(Math.max(...times));
  return [
    [
      'A new subject, behind a backlog at a 50 ms bot',
      `at most ${longestMs} ms in 10 tries, with ${pending} pending`,
      'within 1 s, with 20,000',
      longestMs < 1000 && pending >= 20_000,
    ],
  ];
}
