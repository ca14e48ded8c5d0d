import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { quantile } from '../load.js';
import { botsAt } from '../named-bot.js';
import { BOT, CHECKS, reportChecks, startChecks } from './bot-record.js';

const CALLS_PER_SAMPLE = 250;
/** Keeping 600 bytes of each further call would exceed this. */
const SLACK_MIB = 5;

/** The most that this process holds during a replay. Garbage does not count. */
async function peakMiB(replay) {
  setFlagsFromString('--expose-gc');
  const collect = runInNewContext('gc');
  function held() {
    // The second waits for the buffers that the first has let go.
    collect();
    collect();
    const { heapUsed, external } = process.memoryUsage();
    return (heapUsed + external) / 2 ** 20;
  }
  let [peak, seen] = [0, 0];
  const { calls } = await replay(() => {
    if (seen++ % CALLS_PER_SAMPLE === 0) peak = Math.max(peak, held());
  });
  return { calls, mib: peak };
}

export default async function botReplay(rig, count = 10_000) {
  const { server, completeChecks } = await startChecks(rig, count / CHECKS.length, reportChecks);
  const all = new Date();
  await completeChecks();
  const [{ tenth }] = await rig.db.query(
    'SELECT started_at AS tenth FROM bot_calls ORDER BY started_at DESC OFFSET $1 LIMIT 1',
    [count / 10 - 1],
  );
  const bots = await botsAt(server);
  const replay = (since, onCall) => bots.replay(BOT, reportChecks, { since, onCall });

  // It warms up the code, and shows that a difference would be found.
  const changed = await bots.replay(
    BOT,
    async (context) => ({ ...(await reportChecks(context)), want: { labels: ['other'] } }),
    { since: tenth },
  );
  const rates = [];
  let result;
  for (let round = 0; round < 3; round++) {
    const startedAt = performance.now();
    result = await replay(all);
    rates.push(Math.round((1000 * result.calls) / (performance.now() - startedAt)));
  }
  console.error(JSON.stringify(rates));
  const { calls, same, unknown, differences } = result;
  const rate = quantile(rates, 0.5);
  const small = await peakMiB((onCall) => replay(tenth, onCall));
  const large = await peakMiB((onCall) => replay(all, onCall));
  const memory = ({ mib, calls }) => `${mib.toFixed(1)} MiB for ${calls} calls`;
  return [
    ['Calls replayed a second', `${rate}, over ${calls}`, 'at least 1,000', rate >= 1000],
    [
      'A replay of the unchanged handler',
      `${same} the same, ${differences.length} differ, ${unknown} unknown`,
      `all the same, of ${count}`,
      calls >= count && same === calls,
    ],
    [
      'A replay of a handler that wants another label',
      `${changed.differences.length} of ${changed.calls} differ`,
      'all',
      changed.calls > 0 && changed.differences.length === changed.calls,
    ],
    [
      'Memory held by the process that replays',
      `${memory(large)}, ${memory(small)}`,
      `no more, within ${SLACK_MIB} MiB`,
      large.mib <= small.mib + SLACK_MIB,
    ],
  ];
}
