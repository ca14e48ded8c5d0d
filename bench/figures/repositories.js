// 200 quiet repositories, over one whole 5 min window with its turn to the next.
import { setTimeout as sleep } from 'node:timers/promises';
import { startSimulatedGitHub } from '../../dist/dev/github/simulated-github.js';
import { cpuSeconds, until } from '../rig.js';

const REPOSITORIES = 200;
const MEASURED_SECONDS = 310;

export default async function repositories({ stack, db, sdk, start }) {
  const github = await startSimulatedGitHub({ tokens: ['t'], latencyMs: 50 });
  const names = Array.from({ length: REPOSITORIES }, (_, n) => `acme/repository-${n}`);
  for (const name of names) {
    const repository = github.addRepository(name);
    // Closed, so that the relays run and the model is never asked.
    for (let n = 0; n < 10; n++) github.addIssue(repository, { state: 'closed' });
  }
  const env = {
    GITHUB_API_URL: github.url,
    GITHUB_TOKEN: 't',
    OLLAMA_URL: `${github.url}/no-model`,
  };
  const serve = await start('serve', { env, settings: { repositories: names } });
  await until(
    'the first poll of each repository',
    async () => {
      const [{ count }] = await db.query(
        'SELECT count(issues_etag)::int FROM watched_repositories',
      );
      return count === REPOSITORIES;
    },
    { intervalMs: 1000 },
  );
  await sleep(10_000);

  const pids = [serve.pid, stack.temporal.pid()];
  const [before, usedBefore, requestsBefore] = [
    pids.map(cpuSeconds),
    github.usageOf('token 1').used,
    github.requests.length,
  ];
  await sleep(MEASURED_SECONDS * 1000);
  const [ours, temporal] = pids.map(
    (pid, index) => (100 * (cpuSeconds(pid) - before[index])) / MEASURED_SECONDS,
  );
  const perMinute = Math.round((60 * (github.requests.length - requestsBefore)) / MEASURED_SECONDS);
  const hits = github.limitHits.primary + github.limitHits.secondary;
  const spent = github.usageOf('token 1').used - usedBefore;

  const startedMs = Date.now();
  const { outcome } = await sdk.run('stale-claims');
  const runMs = Date.now() - startedMs;
  const { status } = await (await fetch(`${serve.adminUrl}/healthz`)).json();
  const [{ cycles }] = await db.query(
    `SELECT count(*)::int AS cycles FROM worker_runs WHERE repository IS NOT NULL AND outcome = 'succeeded'`,
  );
  await github.close();
  return [
    [
      '200 repositories, with Temporal, of one core',
      `${(ours + temporal).toFixed(1)}% (${ours.toFixed(1)} + ${temporal.toFixed(1)})`,
      'under 25%',
      ours + temporal < 25,
    ],
    [
      'Limits hit',
      `${hits} (${perMinute} requests a minute, ${spent} of the quota)`,
      '0',
      hits === 0,
    ],
    [
      "Another worker's run meanwhile",
      `${outcome} in ${runMs} ms`,
      'succeeds',
      outcome === 'succeeded',
    ],
    [
      'Health',
      `${status}, after ${cycles} cycles`,
      'ok',
      status === 'ok' && cycles >= 2 * REPOSITORIES,
    ],
  ];
}
