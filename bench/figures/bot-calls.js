import { quantile } from '../load.js';
import { botsAt, runBot } from '../named-bot.js';
import { until } from '../rig.js';
import { startPeer } from './throughput.js';

const COUNT = 5000;

export default async function botCalls(rig) {
  const { db } = rig;
  const server = await rig.start('serve');
  const peerUrl = await startPeer(rig, 'dbos');
  await db.query(`
    INSERT INTO github_pull_requests (id, repository_id, repository, number, title, state, head_sha, complete_at)
    SELECT n, 1, 'acme/api', n, 'Title', 'open', md5(n::text), now() FROM generate_series(1, ${COUNT}) n;
    ANALYZE github_pull_requests`);
  let round = 0;
  let calls = 0;
  const stop = await runBot(server, 'bot', { concurrency: 32 }, async ({ step, pullRequest }) => {
    await step(`round ${round}`, () => ({ key: pullRequest.id }));
    calls++;
  });
  const bots = await botsAt(server);
  async function drained() {
    await until('the last call', () => calls >= (round + 1) * COUNT, { intervalMs: 5 });
    await until('the last result', async () => (await bots.get('bot')).running === 0, {
      intervalMs: 5,
    });
  }
  const peer = async () => (await fetch(`${peerUrl}/${round}/${COUNT}`)).text();
  await drained();
  await peer();

  const rates = { ours: [], peer: [] };
  for (round = 1; round <= 3; round++) {
    for (const [name, side] of Object.entries({
      ours: () => bots.wake('bot').then(drained),
      peer,
    })) {
      await db.query('CHECKPOINT');
      const startedAt = performance.now();
      await side();
      rates[name].push(Math.round((1000 * COUNT) / (performance.now() - startedAt)));
    }
  }
  await stop();
  console.error(JSON.stringify(rates));
  const [ours, theirs] = [quantile(rates.ours, 0.5), quantile(rates.peer, 0.5)];
  const [steps] = await db.query(
    'SELECT (SELECT count(*) FROM bot_steps) AS ours, (SELECT count(*) FROM dbos.operation_outputs) AS peer',
  );
  // A step names the call in which it ran.
  const [{ recorded }] = await db.query(
    'SELECT count(DISTINCT c.id)::int AS recorded FROM bot_calls c JOIN bot_steps s ON s.call_id = c.id WHERE c.error IS NULL',
  );
  return [
    [
      'Handler calls a second, with one step and the record',
      `${ours}, ${(ours / theirs).toFixed(2)} times DBOS's ${theirs}`,
      'at least 2.5 times',
      ours >= 2.5 * theirs,
    ],
    [
      'Steps stored',
      `${steps.ours}, and DBOS ${steps.peer}`,
      `${4 * COUNT}`,
      Object.values(steps).every((count) => Number(count) === 4 * COUNT),
    ],
    ['Calls recorded', `${recorded} of ${calls}`, 'all', recorded === calls],
  ];
}
