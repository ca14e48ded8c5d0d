// Counts what the simulated GitHub is asked.
import { until } from './rig.js';

/** So that a request which waits for a cycle of bot-sync comes while the count is open. */
export const QUICK_SYNC = { workers: { 'bot-sync': { sleepBetweenCycles: '1s' } } };
const QUIET_MS = 3000;

/** Has a row for each delivery, call and wish that is not done. */
export const OWED = `SELECT FROM github_deliveries WHERE state <> 'applied'
  UNION ALL SELECT FROM bot_queue WHERE due_at <= now() OR claim_token IS NOT NULL
  UNION ALL SELECT FROM bot_wishes WHERE due_at IS NOT NULL`;

/** Every request, of any caller and to any route, from the start of `work` until nothing has been owed or asked for a while. */
export async function countRequests({ db }, github, title, work) {
  const first = github.requests.length;
  await work();
  let [seen, busyAt] = [first, performance.now()];
  await until('quiet', async () => {
    if ((await db.query(OWED)).length > 0 || github.requests.length > seen)
      [seen, busyAt] = [github.requests.length, performance.now()];
    return performance.now() - busyAt > QUIET_MS;
  }).catch(async (error) => {
    const due = await db.query(
      'SELECT bot, count(*), max(last_error) FROM bot_queue WHERE due_at <= now() GROUP BY bot',
    );
    throw new Error(
      `${error.message} Still due: ${JSON.stringify(due)}. Last request: ${github.requests.at(-1)?.path}`,
    );
  });
  const counts = {};
  for (const { method, path } of github.requests.slice(first)) {
    const route = `${method} ${path.replace(/^\/repos\/[^/]+\/[^/]+/, '').replace(/[\da-f]{40}|\d+/g, 'n')}`;
    counts[route] = (counts[route] ?? 0) + 1;
  }
  console.error(`${title}:`, JSON.stringify(counts));
  return github.requests.length - first;
}
