import { botsAt } from '../named-bot.js';
import { runAlone } from '../rig.js';
import { allApplied, measure, median } from './throughput.js';

const NAMES = ['one', 'two', 'three'];

/** Three runs with the bots that `addBots` adds, and three without, in turn. */
export async function rateRow(title, { db, env }, server, addBots) {
  const bots = await botsAt(server);
  async function once(count) {
    // Or autovacuum clears up after the last round's bots during this one.
    await runAlone(env, 'VACUUM ANALYZE');
    return measure(db, server.webhookUrl, () => allApplied(db), count);
  }
  await once(6000);
  const runs = { without: [], with: [] };
  for (let round = 0; round < 3; round++) {
    for (const { name } of await db.query('SELECT name FROM bots')) await bots.remove(name);
    runs.without.push(await once());
    await addBots(bots);
    runs.with.push(await once());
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
