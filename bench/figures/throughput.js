import { fileURLToPath } from 'node:url';
import { meanBytes, quantile, ROUND, sendLoad } from '../load.js';
import { startNode, until } from '../rig.js';

const PER_RUN = 24_000;
const WARM_UP = 6000;

export const allApplied = (db) =>
  until(
    'the last row to be applied',
    async () =>
      (
        await db.query(
          `SELECT FROM github_deliveries WHERE state = 'pending' ORDER BY sequence DESC LIMIT 1`,
        )
      ).length === 0,
    { intervalMs: 20, timeoutMs: 600_000 },
  );

/** From the first POST until `settled` resolves. */
export async function measure(db, url, settled, count = PER_RUN) {
  await db.query('CHECKPOINT');
  const { sent, refused, startedAt, p99Ms } = await sendLoad(url, { count });
  await settled(sent);
  if (refused > 0) throw new Error(`${url} refused ${refused} deliveries.`);
  return {
    perSecond: Math.round((1000 * sent) / (performance.now() - startedAt)),
    p99Ms: Math.round(p99Ms),
  };
}

export const median = (runs, field) =>
  quantile(
    runs.map((run) => run[field]),
    0.5,
  );

export async function startPeer({ env, folder, track }, name = 'probot-store', more = {}) {
  const program = fileURLToPath(new URL(`../peers/${name}.js`, import.meta.url));
  const peer = track(startNode([program], folder, { ...env, ...more }));
  return (await peer.logged('listening')).url;
}

/** Three runs of each side in turn, after a warm-up and an ANALYZE. A side is the URL and `settled` for `measure`. */
export async function takeTurns(rig, given) {
  const { db } = rig;
  // Probot answers after its handler, so its last answer is its last row.
  const sides = { ...given, peer: [await startPeer(rig), () => undefined] };
  const runs = Object.fromEntries(Object.keys(sides).map((name) => [name, []]));
  for (const side of Object.values(sides)) await measure(db, ...side, WARM_UP);
  await db.query('ANALYZE');
  for (let round = 0; round < 3; round++) {
    for (const [name, side] of Object.entries(sides)) runs[name].push(await measure(db, ...side));
  }
  console.error(`${meanBytes} bytes a payload.`, JSON.stringify(runs));
  return runs;
}

/** The row of one side, against the peer. Without a `target`, it is only for comparison. */
export function rateToPeer(title, runs, side, target) {
  const [ours, theirs] = [median(runs[side], 'perSecond'), median(runs.peer, 'perSecond')];
  return [
    title,
    `${ours}, ${(ours / theirs).toFixed(2)} times the peer's ${theirs}`,
    target === undefined ? 'none' : `at least ${target} times`,
    ours >= (target ?? 0) * theirs,
  ];
}

export default async function throughput(rig) {
  const { db } = rig;
  const serve = await rig.start('serve');
  const runs = await takeTurns(rig, {
    ours: [serve.webhookUrl, () => allApplied(db)],
    // It upserts each group while it stores the next, so it ends within a few milliseconds of its last answer.
    floor: [await startPeer(rig, 'floor'), () => undefined],
  });

  const sent = WARM_UP + 3 * PER_RUN;
  const count = (rows) => `(SELECT count(*) FROM ${rows})`;
  const tables = ['runner_jobs', 'github_workflow_runs', 'github_pull_requests', 'github_issues'];
  const [rows] =
    await db.query(`SELECT ${count(`github_deliveries WHERE state = 'applied'`)}::int AS applied,
    (${tables.map(count).join(' + ')})::int AS state, ${count('peer_deliveries')}::int AS stored, ${count('peer_state')}::int AS upserted`);
  const expected = [sent, (sent / ROUND.events) * ROUND.stateRows, sent, sent].join();
  const [ourP99, theirP99] = [median(runs.ours, 'p99Ms'), median(runs.peer, 'p99Ms')];
  return [
    rateToPeer('Deliveries a second', runs, 'ours', 3),
    rateToPeer('The floor: only what cannot be avoided', runs, 'floor'),
    [
      'p99 answer time',
      `${ourP99} ms, and the peer ${theirP99} ms`,
      'no worse',
      ourP99 <= theirP99,
    ],
    [
      'Rows afterwards',
      Object.values(rows).join(),
      expected,
      Object.values(rows).join() === expected,
    ],
  ];
}
