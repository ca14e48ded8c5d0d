import { startSimulatedGitHub } from '../../dist/dev/github/simulated-github.js';

const JOBS = 4000;
const NO_LIMITS = { primaryLimit: null, secondaryLimit: null };

/** One run over 4,000 stale jobs, each in a run of its own, with GitHub at 50 ms a call. */
export async function reap({ db, sdk, start }, limits, settings = {}) {
  const github = await startSimulatedGitHub({ tokens: ['t'], latencyMs: 50, ...limits });
  const api = github.addRepository('acme/api', { id: 1 });
  for (let id = 1; id <= JOBS; id++)
    github.addJob(github.addRun(api, { id }), { id, conclusion: 'success' });
  await db.query(`
    TRUNCATE runner_jobs, github_repositories CASCADE;
    INSERT INTO github_repositories (id, owner, name) VALUES (1, 'acme', 'api');
    INSERT INTO runner_jobs (id, repository_id, run_id, enqueued_at)
    SELECT n, 1, n, now() - interval '2 days' FROM generate_series(1, ${JOBS}) n`);
  const env = { GITHUB_API_URL: github.url, GITHUB_TOKEN: 't' };
  const worker = await start('worker', {
    env,
    loops: [],
    settings: { workers: { 'stale-queued-jobs': settings } },
  });
  const { event, startedAt, finishedAt } = await sdk.run('stale-queued-jobs');
  await worker.kill();
  await github.close();
  const [{ completed }] = await db.query(
    `SELECT count(*)::int AS completed FROM runner_jobs WHERE conclusion = 'success'`,
  );
  const seconds = Math.round((Date.parse(finishedAt) - Date.parse(startedAt)) / 100) / 10;
  return {
    ...event,
    completed,
    seconds,
    hits: github.limitHits.primary + github.limitHits.secondary,
  };
}

export default async function reapers(rig) {
  const usual = await reap(rig, NO_LIMITS);
  const serial = await reap(rig, NO_LIMITS, { concurrency: 1 });
  const speedUp = serial.seconds / usual.seconds;
  const measured = `${usual.seconds} s, ${speedUp.toFixed(1)} times as fast as one call at a time (${serial.seconds} s)`;
  return [
    [
      '4,000 stale jobs',
      measured,
      'at least 8 times',
      speedUp >= 8 && usual.completed === JOBS && serial.completed === JOBS,
    ],
  ];
}
