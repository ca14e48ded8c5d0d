import { eventEnvelope } from '../../dist/dev/github/bodies.js';
import { startSimulatedGitHub } from '../../dist/dev/github/simulated-github.js';
import { postToBots } from '../named-bot.js';
import { SECRET, until } from '../rig.js';

const [PULL_REQUESTS, BOTS, PUSHES] = [10_000, 10, 100];

export default async function botPushes({ db, start }) {
  const github = await startSimulatedGitHub();
  const server = await start('server');
  github.addHook({ url: server.webhookUrl, secret: SECRET });
  const [busy, other] = ['acme/api', 'acme/web'].map((name) => github.addRepository(name));
  await db.query(`INSERT INTO github_pull_requests (id, repository_id, number, base_ref, complete_at)
    SELECT n, ${busy.id}, n, 'main', now() FROM generate_series(1, ${PULL_REQUESTS}) n`);
  for (let n = 0; n < BOTS; n++) await postToBots(server, `b${n}/register`, { wakeOn: ['base'] });
  const push = async (to) =>
    (await github.emit('push', { ref: 'refs/heads/main', ...eventEnvelope(to) })).guid;
  // They pile up, since no worker runs yet.
  let last;
  for (let n = 0; n < PUSHES; n++) last = await push(busy);
  await start('worker');

  const startedAt = performance.now();
  const seconds = () => (performance.now() - startedAt) / 1000;
  const woken = `SELECT count(*)::int AS n FROM bot_queue WHERE events -> -1 ->> 'guid' = $1`;
  let slowest = 0;
  do {
    const [sentAt, guid] = [seconds(), await push(other)];
    const applied = `SELECT FROM github_deliveries WHERE id = $1 AND state = 'applied'`;
    await until('a delivery', async () => (await db.query(applied, [guid])).length > 0);
    slowest = Math.max(slowest, seconds() - sentAt);
  } while ((await db.query(woken, [last]))[0].n < PULL_REQUESTS * BOTS && seconds() < 120);
  await github.close();
  return [
    [
      `Another repository's delivery, behind ${PUSHES} pushes that wake ${BOTS} bots on 10,000 pull requests`,
      `applied within ${slowest.toFixed(1)} s; all woken in ${seconds().toFixed(0)} s`,
      '10 s',
      slowest < 10 && seconds() < 120,
    ],
  ];
}
