import { quantile } from '../load.js';
import { postToBots } from '../named-bot.js';
import { runAlone } from '../rig.js';

/** Open pull requests `from` to `to`, over 500 repositories, each with 10 checks and 2 reviews. */
const fill = (from, to) => `
  INSERT INTO github_pull_requests (id, repository_id, repository, number, title, state, head_sha, complete_at)
  SELECT n, n % 500, 'acme/r' || n % 500, n, 'Title', 'open', md5(n::text), now() FROM generate_series(${from}, ${to}) n;
  INSERT INTO github_check_runs (id, repository_id, head_sha, name, status, conclusion)
  SELECT c * 1000000 + n, n % 500, md5(n::text), 'check ' || c, 'completed', 'success'
  FROM generate_series(1, 10) c, generate_series(${from}, ${to}) n;
  INSERT INTO github_reviews (id, repository_id, pull_request_id, author, state)
  SELECT r * 1000000 + n, n % 500, n, 'reviewer ' || r, 'approved' FROM generate_series(1, 2) r, generate_series(${from}, ${to}) n`;

const BOTS = { 'A claim': {}, 'A claim with onePerRepository': { onePerRepository: true } };

export default async function botClaim({ db, env, start }) {
  const server = await start('serve', { loops: [] });
  const post = (path, body) => postToBots(server, path, body);

  async function measureAt(from, to) {
    await db.query(fill(from, to));
    for (const [name, options] of Object.values(BOTS).entries())
      await post(`${name}/register`, options);
    await runAlone(env, 'VACUUM ANALYZE');
    await db.query('CHECKPOINT');
    const medians = [];
    for (const name of Object.keys(BOTS).keys()) {
      const times = [];
      for (let round = 0; round < 600; round++) {
        const startedAt = performance.now();
        const [{ id, claimToken, checks }] = (await post(`${name}/claim`, {})).items;
        times.push(performance.now() - startedAt);
        if (checks.length !== 10) throw new Error('A claim lacks its checks.');
        await post(`${name}/claims/${id}/finish`, { claimToken });
      }
      // The first half warms up the code, which would make the smaller table look the slower one.
      medians.push(quantile(times.slice(300), 0.5));
    }
    return medians;
  }
  const small = await measureAt(1, 10_000);
  const large = await measureAt(10_001, 100_000);
  return Object.keys(BOTS).map((figure, index) => [
    figure,
    `${large[index].toFixed(1)} ms at 100,000 pull requests, ${small[index].toFixed(1)} ms at 10,000`,
    'under 20 ms, and no slower, within a quarter',
    large[index] < 20 && large[index] <= 1.25 * small[index],
  ]);
}
