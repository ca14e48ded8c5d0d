import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from '../../dist/client.js';
import { startBot } from '../bot.js';
import { quantile, sendLoad } from '../load.js';
import { runAlone, TOKEN, until } from '../rig.js';
import { allApplied } from './throughput.js';

const BACKLOGS = [10_000, 100_000];
const SECONDS = 20;

/** What a destination that is down costs, at one backlog and at ten times that. */
export default async function forwardingDown({ db, env, start }) {
  const bot = await startBot({ status: 502 });
  const { webhookUrl, adminUrl } = await start('serve', {
    settings: { destinations: [bot.destination()] },
    loops: ['service', 'forwarder'],
  });
  const { destinations } = await connect({ adminUrl, adminToken: TOKEN });
  const readBuffers = async () =>
    Number(
      (
        await db.query(
          'SELECT blks_hit + blks_read AS n FROM pg_stat_database WHERE datname = current_database()',
        )
      )[0].n,
    );
  const costs = [];
  for (const [index, backlog] of BACKLOGS.entries()) {
    await sendLoad(webhookUrl, { count: backlog - (BACKLOGS[index - 1] ?? 0) });
    await allApplied(db);
    await runAlone(env, 'VACUUM ANALYZE');
    await until('the backlog', async () => (await destinations.get('bot')).backlog === backlog);
    // A connection that has gone idle reports its counts within 10 s.
    await sleep(11_000);
    const before = await readBuffers();
    await sleep(SECONDS * 1000);
    const buffers = Math.round(((await readBuffers()) - before) / SECONDS);
    const times = [];
    for (let call = 0; call < 100; call++) {
      const startedAt = performance.now();
      await destinations.list();
      times.push(performance.now() - startedAt);
    }
    costs.push({ buffers, listMs: quantile(times.slice(50), 0.5) });
  }
  const [small, large] = costs;
  return [
    [
      'Buffers a second while a destination is down, with 100,000 pending and 10,000',
      `${large.buffers} and ${small.buffers}`,
      'under twice as many',
      large.buffers < 2 * small.buffers,
    ],
    [
      'The list of destinations then',
      `${large.listMs.toFixed(1)} and ${small.listMs.toFixed(1)} ms`,
      'under twice as long',
      large.listMs < 2 * small.listMs,
    ],
  ];
}
