import { botsAt } from '../named-bot.js';
import { allApplied, measure, median } from './throughput.js';

const NAMES = ['one', 'two', 'three'];

/** Three runs of `count` deliveries with the bots that `addBots` adds, and three without, in turn. */
export async function rateRow(title, { db }, server, addBots, count) {
  const bots = await botsAt(server);
  const once = (count) => measure(db, server.webhookUrl, () => allApplied(db), count);
  await once(Math.min(6000, count ?? Infinity));
  const runs = { without: [], with: [] };
  for (let round = 0; round < 3; round++) {
    for (const { name } of await db.query('SELECT name FROM bots')) await bots.remove(name);
    runs.without.push(await once(count));
    await addBots(bots);
    runs.with.push(await once(count));
  }
  console.error(JSON.stringify(runs));
  const [rate, alone] = [median(runs.with, 'perSecond'), median(runs.without, 'perSecond')];
  return [
    title,
    `${rate} a second, ${Math.round((100 * rate) / alone)}% of ${alone}`,
    'at least 80%',
    rate >= 0.8 * alone,
  ];
}

export default async function botThroughput(rig) {
  const server = await rig.start('serve');
  async function addBots(bots) {
    for (const name of NAMES) await bots.add(name);
  }
  return [await rateRow('Stored and applied, with three bots', rig, server, addBots)];
}
