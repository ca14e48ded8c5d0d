// Also records the calls that the figures of the replay and of a bot's page read.
import { randomInt } from 'node:crypto';
import { checkRunBody, eventEnvelope } from '../../dist/dev/github/bodies.js';
import { timestamp } from '../../dist/dev/github/state.js';
import { emitPullRequest, makeLongKnown, startGitHubApp } from '../github-app.js';
import { filesIn } from '../labeller.js';
import { runBot } from '../named-bot.js';
import { OWED, QUICK_SYNC } from '../requests.js';
import { SECRET, until } from '../rig.js';

export const BOT = 'bot';
export const REPOSITORY = 'acme/api';
export const CHECKS = [
  ...['ubuntu-24.04', 'macos-15', 'windows-2025'].flatMap((os) =>
    [20, 22, 24].map((node) => `test (${os}, node ${node})`),
  ),
  ...['chromium', 'firefox', 'webkit'].flatMap((browser) =>
    [1, 2].map((shard) => `e2e / ${browser} (shard ${shard} of 2)`),
  ),
  ...['lint', 'typecheck', 'build / docker image', 'Analyze (javascript)', 'dependency-review'],
];
const NO_LIMITS = { primaryLimit: false, secondaryLimit: false, contentLimits: [] };
const PULLS_AT_ONCE = 25;

/** A read, a step and a wish. */
export async function reportChecks({ pullRequest, checks, files, step }) {
  const areas = new Set((await files()).map(({ path }) => path.split('/')[0]));
  const passed = checks.filter((check) => check.passed).length;
  const { id } = await step(`report ${passed}`, () => ({ id: `${pullRequest.id}-${passed}` }));
  return { note: `${passed} of ${checks.length} passed: ${id}`, want: { labels: [...areas] } };
}

/** With ids and URLs like those of GitHub Actions, since digits that differ are what does not compress. */
function addChecks(github, pull) {
  const workflowRuns = Array.from({ length: 4 }, () => randomInt(17e9, 18e9));
  return CHECKS.map((name, n) => {
    const id = 48e9 + (pull.number * CHECKS.length + n) * 1e5 + randomInt(1e5);
    const url = `https://github.com/${REPOSITORY}/actions/runs/${workflowRuns[n % 4]}/job/${id}`;
    return github.addCheckRun(pull, { id, name, html_url: url, details_url: url });
  });
}

export const countCalls = async (db) =>
  (await db.query('SELECT count(*)::int FROM bot_calls'))[0].count;

/**
 * Runs `handler` on `count` pull requests whose checks are running. `completeChecks` then causes a
 * call for each check of each, by its event, and stops the bot and GitHub.
 */
export async function startChecks({ db, start }, count, handler) {
  const { github, env } = await startGitHubApp(NO_LIMITS);
  const server = await start('serve', { env, settings: QUICK_SYNC });
  const repository = github.addRepository(REPOSITORY);
  github.addHook({ repository, url: server.webhookUrl, secret: SECRET });
  const pulls = Array.from({ length: count }, () => {
    // It has its labels, so that no call waits for the pace of the writes.
    const given = { files: filesIn('api', 'api', 'api', 'docs'), labels: ['api', 'docs'] };
    const pull = github.addPullRequest(repository, given);
    return { pull, runs: addChecks(github, pull) };
  });
  const emitCheck = (action, run) =>
    github.emit('check_run', {
      action,
      check_run: checkRunBody(run),
      ...eventEnvelope(repository),
    });
  const settled = () => until('the last call', async () => (await db.query(OWED)).length === 0);
  async function forEachPull(work) {
    for (let first = 0; first < count; first += PULLS_AT_ONCE)
      await Promise.all(pulls.slice(first, first + PULLS_AT_ONCE).map(work));
    await settled();
  }

  await forEachPull(async ({ pull, runs }) => {
    await emitPullRequest(github, 'opened', pull);
    for (const run of runs) await emitCheck('created', run);
  });
  await makeLongKnown(db, repository);
  const stop = await runBot(server, BOT, { concurrency: 32 }, handler, {
    permissions: { pull_requests: 'write' },
  });
  await until('a call on each', async () => (await countCalls(db)) >= count);
  await settled();

  async function completeChecks() {
    const done = { status: 'completed', conclusion: 'success' };
    for (const n of CHECKS.keys())
      await forEachPull(({ runs }) =>
        emitCheck('completed', Object.assign(runs[n], done, { completed_at: timestamp() })),
      );
    await stop();
    await github.close();
  }
  return { server, completeChecks };
}

const BYTES = `SELECT pg_total_relation_size('bot_calls')::float8 AS calls,
  pg_total_relation_size('bot_call_values')::float8 AS values`;

/** How much the two tables grow, with their indexes and TOAST. No vacuum is asked for, so dead rows count. */
export default async function botRecord(rig, pulls = 150) {
  const { db } = rig;
  const lastPassed = new Map();
  let withOneChange = 0;
  const { completeChecks } = await startChecks(rig, pulls, (context) => {
    const { pullRequest, checks } = context;
    const passed = checks.filter((check) => check.passed && check.url).length;
    if (checks.length === CHECKS.length && passed === lastPassed.get(pullRequest.id) + 1)
      withOneChange++;
    lastPassed.set(pullRequest.id, passed);
    return reportChecks(context);
  });
  const read = async () => ({ ...(await db.query(BYTES))[0], count: await countCalls(db) });
  const before = await read();
  await completeChecks();
  const after = await read();
  const count = after.count - before.count;
  const [calls, values] = ['calls', 'values'].map((part) => (after[part] - before[part]) / count);
  const kB = (bytes) => `${(bytes / 1000).toFixed(2)} kB`;
  const events = pulls * CHECKS.length;
  return [
    [
      'Disk for a call with 20 checks, of which one changed',
      `${kB(calls + values)}, of which its values ${kB(values)}`,
      'under 2 kB',
      calls + values < 2000,
    ],
    [
      'Calls recorded, and those that saw one check change',
      `${count}, and ${withOneChange}`,
      `${events}`,
      count === events && withOneChange === events,
    ],
  ];
}
