// A new labeller meets 2,000 open pull requests, which takes ten hours at GitHub's limits.
//
// The clock is sped up by dividing the windows on both sides by one factor: GitHub's 5,000 requests an hour, and its
// 80 writes a minute and 500 an hour, with `github.writeLimits`. The minute of `github.pointsPerMinute` is fixed, so
// those points and GitHub's 900 are multiplied instead. No timer, lease or backoff is scaled, and neither is the
// machine, so only the limits of an hour bind here. bot-sweep-start.js meets those of a minute.
import pMap from 'p-map';
import { emitPullRequest, makeLongKnown, startGitHubApp } from '../github-app.js';
import { CONTENTS, filesIn, hasLabels, isLabelled, runLabeller } from '../labeller.js';
import { quantile } from '../load.js';
import { SECRET, until } from '../rig.js';
import { allApplied } from './throughput.js';

const PULL_REQUESTS = 2000;
const [MINUTE, HOUR] = [60_000, 3_600_000];
const WRITE_LIMITS = [
  { writes: 80, windowMs: MINUTE },
  { writes: 500, windowMs: HOUR },
];
const FRESH_EVERY_MS = 10_000;
const IDLE_WRITES = 5;

/** The most of `times` that any window holds. */
function peakOf(times, windowMs) {
  let [start, peak] = [0, 0];
  for (const [end, time] of times.entries()) {
    while (times[start] <= time - windowMs) start++;
    peak = Math.max(peak, end - start + 1);
  }
  return peak;
}

/** Runs until the sweep is done or `forMs` are over, and opens a pull request in its repository now and then. */
export async function sweep(rig, { speedUp, forMs, isNewRepository }) {
  const contentLimits = WRITE_LIMITS.map((it) => ({ ...it, windowMs: it.windowMs / speedUp }));
  const { github, env } = await startGitHubApp({
    primaryLimit: { limit: 5000, windowMs: HOUR / speedUp },
    secondaryLimit: { points: 900 * speedUp, windowMs: MINUTE, concurrent: 100 },
    contentLimits,
  });
  const scaled = {
    writeLimits: contentLimits.map(({ writes, windowMs }) => ({ writes, per: `${windowMs}ms` })),
    pointsPerMinute: 400 * speedUp,
  };
  const settings = speedUp === 1 ? {} : { github: scaled };
  const server = await rig.start('serve', { env, settings });
  github.addHook({ url: server.webhookUrl, secret: SECRET });
  const busy = github.addRepository('acme/api', { contents: CONTENTS });
  const idle = github.addRepository('other/api', { contents: CONTENTS, installationId: 8 });
  const add = (repository) => github.addPullRequest(repository, { files: filesIn('api', 'docs') });
  const old = Array.from({ length: PULL_REQUESTS }, () => add(busy));
  await pMap(old, (pull) => emitPullRequest(github, 'opened', pull), { concurrency: 16 });
  await allApplied(rig.db);
  if (!isNewRepository) await makeLongKnown(rig.db, busy);

  const writes = github.usageOf(`installation ${busy.installationId}`).writes;
  const labelled = () => old.filter(({ labels }) => labels.length > 0).length;
  async function timeLabel(repository) {
    const [pull, sentAt, before] = [add(repository), performance.now(), labelled()];
    await emitPullRequest(github, 'opened', pull);
    await until('a fresh label', () => hasLabels(pull), { intervalMs: 5 });
    const after = labelled();
    return { ms: performance.now() - sentAt, ahead: after - before, left: old.length - after };
  }

  const startedAt = performance.now();
  // Each call that the sweep's pace puts off is reported as an error.
  const stop = await runLabeller(server, ['acme/api', 'other/api'], {
    concurrency: 8,
    onError: () => undefined,
  });
  const isOver = () => old.every(isLabelled) || performance.now() - startedAt > forMs;
  const fresh = [];
  await until('the first write', () => writes.length > 0);
  while (!isOver()) {
    const nextAt = performance.now() + FRESH_EVERY_MS;
    fresh.push(await timeLabel(busy));
    await until('the next turn', () => isOver() || performance.now() > nextAt, { intervalMs: 200 });
  }
  const seconds = (performance.now() - startedAt) / 1000;
  const idleMs = [];
  for (let n = 0; n < IDLE_WRITES; n++) idleMs.push((await timeLabel(idle)).ms);
  await stop();
  await server.kill('SIGKILL');
  await github.close();
  return {
    seconds,
    fresh,
    idleMs,
    done: old.filter(isLabelled).length,
    hits: github.limitHits.primary + github.limitHits.secondary,
    peaks: contentLimits.map(({ windowMs }) => peakOf(writes, windowMs)),
  };
}

/** A label that queued behind the sweep would come only once none of that was left. */
export function freshRow(title, fresh) {
  const early = fresh.filter(({ ahead, left }) => ahead + left >= PULL_REQUESTS / 4);
  const times = early.map(({ ms }) => Math.round(ms));
  const ahead = Math.max(...early.map((it) => it.ahead));
  return [
    title,
    `median ${quantile(times, 0.5)} ms, at most ${quantile(times, 1)} ms and ${ahead} of the sweep's labels, of ${early.length} tries`,
    'at most 100 go first, and under 10 s',
    early.length >= 3 && ahead <= 100 && quantile(times, 1) < 10_000,
  ];
}

export const idleRow = (title, idleMs) => [
  title,
  `median ${Math.round(quantile(idleMs, 0.5))} ms, at most ${Math.round(quantile(idleMs, 1))} ms`,
  'under 1 s',
  quantile(idleMs, 1) < 1000,
];

const SPEED_UP = 400;

export default async function botSweep(rig) {
  const { seconds, fresh, idleMs, done, hits, peaks } = await sweep(rig, {
    speedUp: SPEED_UP,
    forMs: 5 * MINUTE,
  });
  const hours = (seconds * SPEED_UP) / 3600;
  return [
    [
      `A new labeller on 2,000 pull requests, at ${SPEED_UP} times the clock`,
      `${hits} limits hit; ${done} done in ${seconds.toFixed(0)} s, or ${hours.toFixed(1)} h; at most ${peaks[1]} writes an hour`,
      'no limit hit, and all done',
      hits === 0 && done === PULL_REQUESTS,
    ],
    freshRow("A fresh event's label meanwhile", fresh),
    idleRow('POST to label, in an idle installation', idleMs),
  ];
}
