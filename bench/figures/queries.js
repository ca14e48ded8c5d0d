import { settingsSchema } from '../../dist/runtime/config.js';
import { features } from '../../dist/app/features.js';
import { selectDueJobs } from '../../dist/features/runner-jobs/store/due.js';
import { quantile } from '../load.js';
import { runAlone, TOKEN } from '../rig.js';

/** Of each 100 titles, 30 have "update" and 2 have "flaky". One of 5,000 has each "part", and its number is its own. */
const TITLE = `CASE WHEN n % 100 < 30 THEN 'Update ' WHEN n % 100 < 32 THEN 'Flaky ' ELSE 'Change ' END
  || 'the part' || n % 5000 || 'x of ' || left(md5(n::text), 10)`;

/** Rows `from` to `to` of each table, over 500 repositories and 30 days. Most are finished, as in life. */
const fill = (from, to) => {
  const rows = `FROM generate_series(${from}, ${to}) n, LATERAL (SELECT 1 + n % 500 AS repo, now() - n * 7919::bigint % 43200 * interval '1 min' AS at) r`;
  return `
    INSERT INTO github_repositories (id, owner, name) SELECT n, 'acme', 'r' || n FROM generate_series(1, 500) n ON CONFLICT DO NOTHING;
    INSERT INTO github_deliveries (id, event, state, repository_id, received_at, applied_at)
    SELECT md5(n::text), 'push', CASE WHEN n % 1000 = 0 THEN 'dead' ELSE 'applied' END, repo, at, at + interval '40 ms' ${rows};
    INSERT INTO github_pull_requests (id, repository_id, repository, number, title, state, processing_state, updated_at, github_updated_at)
    SELECT n, repo, 'acme/r' || repo, n, ${TITLE}, CASE WHEN n % 47 < 1 THEN 'open' ELSE 'closed' END,
      CASE WHEN n % 101 = 0 THEN 'UPDATED' ELSE 'PROCESSED' END, at, at ${rows};
    INSERT INTO github_issues (id, repository_id, number, title, github_updated_at) SELECT n, repo, n, ${TITLE}, at ${rows};
    INSERT INTO github_workflow_runs (id, repository_id, name, status, conclusion, github_created_at)
    SELECT n, repo, ${TITLE}, CASE WHEN n % 101 = 0 THEN 'queued' ELSE 'completed' END, 'failure', at ${rows};
    INSERT INTO runner_jobs (id, repository_id, name, run_id, status, labels, enqueued_at)
    SELECT n, repo, ${TITLE}, n / 4, CASE n % 101 WHEN 0 THEN 'queued' WHEN 1 THEN 'running' ELSE 'completed' END, '{linux}', at ${rows}`;
};

export default async function queries({ db, env, start }) {
  const { adminUrl } = await start('serve', { loops: [] });
  const headers = { authorization: `Bearer ${TOKEN}`, 'content-type': 'application/json' };
  const [nav] = /<nav[^]*?<\/nav>/.exec(
    await (await fetch(`${adminUrl}/dashboard`, { headers })).text(),
  );
  const pages = [...nav.matchAll(/href="([^"]+)"/g)].map(([, path]) => path);
  const policy = settingsSchema(features).parse({}).jobs;
  const ask = (path, body) => async () => {
    const response = await fetch(adminUrl + path, {
      headers,
      redirect: 'manual',
      ...(body && { method: 'POST', body: JSON.stringify(body) }),
    });
    await response.text();
    if (response.status !== 200) throw new Error(`${path} answered ${response.status}.`);
  };
  const due = (kind) => () => selectDueJobs(db, { kind, policy, now: new Date() }, { limit: 200 });
  const all = {
    'The idle list': ask('/api/v1/pull-requests/idle'),
    "One repository's idle list": ask('/api/v1/pull-requests/idle?repository=acme/r1'),
    'A pull request claim': ask('/api/v1/pull-requests/claim', {}),
    'A job claim': ask('/api/v1/jobs/claim', { runnerName: 'r', labels: ['linux'] }),
    'Queued reaper candidates': due('queued'),
    'Running reaper candidates': due('running'),
    ...Object.fromEntries(
      ['pull-requests', 'issues', 'workflow-runs', 'jobs'].flatMap((list) =>
        ['upd', 'flaky', 'part17x', 'update part17x', 'absent', '#4242'].map((q) => [
          `A search of ${list} for "${q}"`,
          ask(`/api/v1/${list}?q=${encodeURIComponent(q)}`),
        ]),
      ),
    ),
    ...Object.fromEntries(pages.map((path) => [`The page ${path}`, ask(path)])),
  };

  async function measureAt(from, to) {
    await db.query(fill(from, to));
    await runAlone(env, 'VACUUM ANALYZE');
    await db.query('CHECKPOINT');
    const medians = {};
    for (const [name, query] of Object.entries(all)) {
      const times = [];
      for (let round = 0; round < 7; round++) {
        const startedAt = performance.now();
        await query();
        times.push(performance.now() - startedAt);
      }
      medians[name] = Math.ceil(quantile(times, 0.5));
    }
    return medians;
  }
  const small = await measureAt(1, 100_000);
  const large = await measureAt(100_001, 1_000_000);
  // Ten times the rows may take ten times as long only where all the unfinished ones must be ranked or counted.
  return Object.keys(all).map((name) => [
    name,
    `${large[name]} ms at 1,000,000 rows, ${small[name]} ms at 100,000`,
    'under 200 ms',
    large[name] < 200 && large[name] <= 12 * small[name],
  ]);
}
