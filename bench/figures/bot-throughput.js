import { botsAt } from '../named-bot.js';
import { allApplied, measure, median } from './throughput.js';

const NAMES = ['one', 'two', 'three'];

export default async function botThroughput(rig) {
  const { db } = rig;
  const server = await rig.start('serve');
  const bots = await botsAt(server);
  const once = (count) => measure(db, server.webhookUrl, () => allApplied(db), count);
  await once(6000);
  const runs = { without: [], with: [] };
  for (let round = 0; round < 3; round++) {
    runs.without.push(await once());
    for (const name of NAMES) await bots.add(name);
    runs.with.push(await once());
    for (const name of NAMES) await bots.remove(name);
  }
  console.error(JSON.stringify(runs));
  const [rate, alone] = [median(runs.with, 'perSecond'), median(runs.without, 'perSecond')];
  return [
    [
      'Stored and applied, with three bots',
      `${rate} a second, ${Math.round((100 * rate) / alone)}% of ${alone}`,
      'at least 80%',
      rate >= 0.8 * alone,
    ],
  ];
}
