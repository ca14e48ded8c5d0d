import { botsAt, timeClaims } from '../named-bot.js';
import { runAlone } from '../rig.js';

/** Pull request `n` has `n` checks: half of them failed in a first attempt, and passed in a second. */
const fill = (n) => `
  INSERT INTO github_pull_requests (id, repository_id, repository, number, head_sha, complete_at)
  VALUES (${n}, ${n}, 'acme/r${n}', 1, 'head ${n}', now());
  INSERT INTO github_check_runs (id, repository_id, head_sha, name, status, conclusion, app)
  SELECT ${n * 10} + c, ${n}, 'head ${n}', 'shard ' || c % ${n / 2}, 'completed',
    CASE WHEN c < ${n / 2} THEN 'failure' ELSE 'success' END, 'github-actions' FROM generate_series(0, ${n - 1}) c;
  INSERT INTO github_job_checks (id, repository_id, head_sha, name, run_id, run_attempt)
  SELECT id, repository_id, head_sha, name, ${n}, 1 + (conclusion = 'success')::int FROM github_check_runs WHERE repository_id = ${n}`;

export default async function botChecks({ db, env, start }) {
  const server = await start('serve', { loops: [] });
  const medians = [];
  for (const count of [100, 1000, 10_000]) {
    await db.query(`DELETE FROM github_pull_requests; ${fill(count)}`);
    await runAlone(env, 'VACUUM ANALYZE');
    await (await botsAt(server)).add(`b${count}`);
    const isWhole = ({ checks }) => checks.length === count / 2;
    medians.push(
      await timeClaims(server, `b${count}`, { rounds: 100, endWith: 'release', isWhole }),
    );
  }
  return [
    [
      'A claim with 100, 1,000 and 10,000 checks on its head',
      `${medians.map((ms) => ms.toFixed(1)).join(', ')} ms`,
      'linear, within a half',
      medians[1] <= 15 * medians[0] && medians[2] <= 15 * medians[1],
    ],
  ];
}
